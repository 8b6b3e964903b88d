"""Sweeps, the worth of variations, and the scaling benchmark."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from liefit.io.figures import COLOURS, WIDTH, marked, mosaic, panels, plain, show
from matplotlib.axes import Axes
from matplotlib.figure import Figure

SWEEP_STRENGTHS = np.array([-2.5, 0, 2.5])
SWEEP_SHOWN = 6  # transformations


def sweep(table: pd.DataFrame, strips: Sequence[np.ndarray] = ()) -> Figure:
    """`strips` has each fit's (K, items, strengths, h, w[, c]) traversals."""
    heights = [1.4 + 0.4 * len(table), 1.6 * len(strips) + (0.31 if strips else 0.01)]
    figure = Figure((WIDTH, sum(heights)), layout="constrained")
    above, below = figure.subfigures(2, 1, False, height_ratios=heights)[:, 0]
    axes = above.subplots(1, 3)
    for label, shown, row in zip(
        table.setting,
        strips,
        below.subplots(len(strips), SWEEP_SHOWN, squeeze=False) if strips else (),
        strict=False,
    ):
        for k, (panel, strip) in enumerate(zip(row, shown, strict=False)):
            show(panel, mosaic(strip))
            panel.set(title=f"{k}: −2.5, 0, 2.5", ylabel="" if k else label)
        for panel in row[len(shown) :]:
            panel.set_axis_off()
    columns = {"score": "held-out score", "convex_rank": "rank of the convex stage"}
    columns["seconds"] = "seconds to fit"
    for panel, (column, label) in zip(axes, columns.items(), strict=True):
        bars = panel.barh(table.setting, table.reindex(columns=[column])[column].fillna(0), 0.6)
        panel.bar_label(bars, fmt="%.3g", padding=2)
        panel.set(xlabel=label, xmargin=0.18, yinverted=True)
        panel.tick_params(labelleft=panel is axes[0])
    if "fixed_score" in table:
        axes[0].plot(table.fixed_score, table.setting, "k|", ms=16, mew=2, label="fixed directions")
        axes[0].legend(loc="lower left", bbox_to_anchor=(0, 1), markerscale=0.6)
    return figure


def usefulness(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, 1, 2.8, 6)
    _errors(axes, table)
    axes.set(xlabel="1-nearest-neighbour error, %", ylabel="variations added")
    first = table.iloc[0]
    axes.set_title(f"{first.n_labelled} digits, {first.n_variations} variations of each")
    axes.legend(loc="lower right")
    return figure


def augmentation(table: pd.DataFrame) -> Figure:
    figure, axes = panels(1, table.data.nunique(), 3, min(WIDTH, 5.5 * table.data.nunique()))
    for panel, (data, rows) in zip(axes, table.groupby("data", sort=False), strict=True):
        _errors(panel, rows)
        panel.set(title=plain(data), xlabel="error on held-out images, %")
    title = f"A small convolutional network, from {table.n_labelled.iloc[0]} labels."
    figure.suptitle(f"{title} A dot is a seed.", wrap=True)
    return figure


def _errors(axes: Axes, table: pd.DataFrame) -> None:
    means = 100 * table.groupby("variations", sort=False).error.mean()
    names = [f"{name} ({mean:.1f}%)" for name, mean in means.items()]
    axes.barh(names, means, 0.6, color=COLOURS[5])
    axes.plot(100 * table.error, means.index.get_indexer(table.variations), "k.", label="one draw")
    axes.set(yinverted=True)


def scaling(table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 3, 5.8)
    varied = {"n": "digits, n", "d": "dimensions, d", "K": "transformations, K"}
    for time, memory, (size, label) in zip(axes[:3], axes[3:], varied.items(), strict=True):
        rows = table[table.varied == size]
        for index, (stage, runs) in enumerate(rows.groupby("stage", sort=False)):
            time.plot(runs[size], runs.seconds, label=stage, **marked(index))
            memory.plot(runs[size], runs.peak_gb, **marked(index))
        if size != "n":
            ideal = rows.seconds * rows.gflops / rows.machine_gflops
            time.plot(rows[size], ideal, "k:", label="at the matrix-product rate")
        for panel, name in ((time, "seconds"), (memory, "peak memory, GB")):
            panel.set(xscale="log", xlabel=label, ylabel=name)
            panel.set_xticks(ticks := rows[size].unique(), [f"{t:,.0f}" for t in ticks])
            panel.xaxis.minorticks_off()
        time.set(yscale="log")
        memory.set(ylim=(0, None))
        time.legend(loc="lower left", bbox_to_anchor=(0, 1), fontsize=7)
    rate = table.machine_gflops.median()
    figure.suptitle(f"This machine multiplies float32 matrices at {rate:.0f} GFLOP/s.")
    return figure
