"""The figures of double-sparse coding."""

import math

import numpy as np
import pandas as pd
from liefit.io.figures import marked, mosaic, panels, show
from matplotlib.figure import Figure

Pictures = dict[str, np.ndarray]


def recovery(table: pd.DataFrame, pictures: Pictures) -> Figure:
    figure, axes = panels(3, 3, 7)
    rows = {
        "success": "share of trials recovered",
        "error": "median Frobenius error",
        "seconds": "median CPU seconds",
    }
    for column, ((name, noise), case) in enumerate(
        table.groupby(["benchmark", "noise"], sort=False)
    ):
        for panel, (value, label) in zip(axes[column::3], rows.items(), strict=True):
            for index, (method, runs) in enumerate(case.groupby("method", sort=False)):
                average = "mean" if value == "success" else "median"
                line = runs.groupby("n_samples")[value].agg(average)
                key = f"{method}, n = {runs.trial.nunique()}"
                panel.plot(line.clip(lower=1e-8), label=key, **marked(index))
            panel.set(xscale="log", yscale="linear" if value == "success" else "log", ylabel=label)
            panel.set_xticks(sizes := case.n_samples.unique(), map(str, sizes))
            panel.xaxis.minorticks_off()
        axes[column].set(title=f"{name}, noise {noise:g}", ylim=(-0.05, 1.05))
        axes[6 + column].set(xlabel="samples")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


def atom_sheet(atoms: np.ndarray) -> np.ndarray:
    """Lay (m, h, w[, c]) atoms out as one picture, each at full contrast."""
    side = math.ceil(math.sqrt(len(atoms)))
    others = tuple(range(1, atoms.ndim))
    shades = 0.5 + atoms / (2 * np.abs(atoms).max(axis=others, keepdims=True) + 1e-30)
    margins = [(0, side**2 - len(atoms)), (0, 1), (0, 1), (0, 0)][: atoms.ndim]
    framed = np.pad(shades, margins, constant_values=1)
    return mosaic(framed.reshape(side, side, *framed.shape[1:]))


def atoms(table: pd.DataFrame, pictures: Pictures) -> Figure:
    figure, axes = panels(1, len(table), 3.7 if len(table) > 1 else 6, 9 if len(table) > 1 else 6)
    for panel, row in zip(axes, table.itertuples(), strict=True):
        if (drawn := pictures[row.dictionary]).ndim > 2:
            show(panel, atom_sheet(drawn))
        else:
            panel.imshow(drawn, "RdBu", aspect="auto", vmin=-1, vmax=1, interpolation="nearest")
            panel.set(xlabel="column", ylabel="atom")
        note = f"{row.stored_values:,} values; explains {row.explained:.0%}"
        panel.set_title(f"{row.dictionary}\n{note}", size=9)
    return figure


def denoising(table: pd.DataFrame, pictures: Pictures) -> Figure:
    figure, axes = panels(len(pictures), table.method.nunique(), 7.6)
    for panel, row, image in zip(
        axes, table.itertuples(), np.concatenate([*pictures.values()]), strict=True
    ):
        side = len(image)
        show(panel, image[side // 8 : side // 2, side // 4 : 5 * side // 8])
        panel.set_title(f"{row.method}: {row.psnr:.2f} dB", size=9)
    figure.suptitle("Denoising at σ = 25. A detail is shown; PSNR is of the whole image.")
    return figure


def missing(table: pd.DataFrame, pictures: Pictures) -> Figure:
    figure, (recovered, error) = panels(1, 2, 3, 7)
    recovered.plot(table.seen, table.found, **marked(0))
    recovered.set(xlabel="share of entries seen", ylabel="share of atoms found", ylim=(-0.05, 1.05))
    error.plot(table.seen, table.error, **marked(0))
    error.set(xlabel="share of entries seen", ylabel="Frobenius error", yscale="log")
    count = table.n_samples.iloc[0]
    figure.suptitle(f"Missing entries: {count:,} samples, no start near the truth")
    return figure


def autoencoder(table: pd.DataFrame, pictures: Pictures) -> Figure:
    figure, axes = panels(1, 3, 3.1)
    for panel, (model, rows) in zip(axes, table.groupby("model", sort=False), strict=True):
        for index, (start, runs) in enumerate(rows.groupby("start", sort=False)):
            key = f"start: {start}"
            panel.plot(runs.step, runs.error, label=key, markevery=10, **marked(index))
        panel.set_title(f"Autoencoder, {model} model")
        panel.set(xlabel="step", ylabel="Frobenius error", ylim=(0, None))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


FIGURES = {draw.__name__: draw for draw in (recovery, atoms, denoising, missing, autoencoder)}
