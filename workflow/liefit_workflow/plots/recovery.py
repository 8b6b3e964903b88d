"""Figure 1, its ingredients, and the fields on curved manifolds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from liefit.io.figures import COLOURS, marked, panels
from matplotlib.axes import Axes
from matplotlib.figure import Figure

ERROR = "relative operator-norm error"


def _spread(
    axes: Axes, table: pd.DataFrame, column: str, methods: Sequence[str], marker: str = "o"
) -> None:
    """Draw a row for each method, with a point for each subset."""
    for row, method in enumerate(methods):
        values = table[table.method == method][column]
        offsets = np.linspace(-0.15, 0.15, len(values)) * (len(values) > 1)
        ours = method.startswith(("liefit", "all"))
        axes.plot(values, row + offsets, marker, ms=4 if marker == "o" else 7, color=COLOURS[ours])
    axes.set(xscale="log", ylim=(len(methods) - 0.5, -0.5))
    axes.set_yticks(range(len(methods)), methods)
    axes.grid(color="0.92")


def _span_key(axes: Axes) -> None:
    axes.plot([], "o", ms=4, color="0.3", label="matched")
    axes.plot([], "|", ms=7, color="0.3", label="span")
    axes.legend(loc="upper left", handletextpad=0)


def figure1(table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 2, 5.4)
    layout = (
        ("one", "error", "(a) One shift", ERROR),
        ("one", "seconds", "(b) Time for one shift", "CPU seconds"),
        ("three", "error", "(c) Two shifts and a rotation", f"{ERROR}, of the worst"),
        ("hard", "error", "(d) One shift, the harder recipe", ERROR),
    )
    for panel, (recipe, column, title, label) in zip(axes, layout, strict=True):
        rows = table[table.recipe == recipe]
        _spread(panel, rows, column, rows.method.unique())
        if recipe == "three":
            _spread(panel, rows, "span_error", rows.method.unique(), marker="|")
            _span_key(panel)
        panel.set(title=title, xlabel=label)
    axes[1].set(xscale="linear", xlim=(0, None))
    count = table.seed.nunique()
    figure.suptitle(f"Recovering known generators. A point is one of {count} subsets of faces.")
    return figure


def ingredients(table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 3, 5.8)
    for panel, (study, column, label) in zip(
        axes[[0, 3]],
        (("samples", "n_images", "images"), ("noise", "noise", "pixel noise, share of the range")),
        strict=True,
    ):
        for index, (method, rows) in enumerate(table[table.study == study].groupby("method")):
            panel.plot(rows[column], rows.error, label=method, **marked(index))
        panel.set(title=f"One shift, against {study}", xlabel=label, ylabel=ERROR)
        panel.loglog()
        ticks = table[table.study == study][column].unique()
        panel.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        panel.xaxis.minorticks_off()
        panel.legend()
    titles = {
        "three": "Three generators",
        "hard": "The harder recipe",
        "equal": "Three, equal variances",
        "other": "Scaling, shear, shift;\nodd size",
    }
    for panel, (recipe, title) in zip(axes[[1, 2, 4, 5]], titles.items(), strict=True):
        rows = table[(table.study == "ingredients") & (table.recipe == recipe)]
        rows = rows.replace({"method": {"liefit": "all ingredients"}})
        _spread(panel, rows, "error", rows.method.unique())
        _spread(panel, rows, "span_error", rows.method.unique(), marker="|")
        panel.set(title=title, xlabel="error", xlim=(1e-4, 3))
    figure.suptitle("Each row changes one ingredient. Dots are matched errors; bars, span errors.")
    return figure


def regimes(table: pd.DataFrame) -> Figure:
    figure, axes = panels(1, 4, 3.1)
    labels = {
        "reach": "strengths, as a share\nof Figure 1's",
        "faces": "faces, of 60 pairs each",
        "epochs": "epochs on Eq. 3",
        "anchors": "anchors",
    }
    for panel, (varied, label) in zip(axes, labels.items(), strict=True):
        rows = table[(table.varied == varied) | (table.factor == 1)].sort_values(varied)
        panel.plot(rows[varied], rows.error, **marked(0))
        shared = rows[rows.factor == 1]
        panel.plot(shared[varied], shared.error, "o", mfc="none", mec="black", ms=9)
        panel.set(xscale="log", yscale="log", xlabel=label, ylim=(0.01, 2))
        panel.set_xticks(ticks := rows[varied].unique(), [f"{tick:g}" for tick in ticks])
        panel.xaxis.minorticks_off()
    axes[0].set(ylabel="error of the worst generator")
    figure.suptitle("Where the paper's algorithm finds three generators. The ring is shared.")
    return figure


def fields(table: pd.DataFrame, arrows: dict[str, np.ndarray]) -> Figure:
    figure = Figure((9, 4.1), layout="constrained")
    for index, row in enumerate(table.drop(2).itertuples()):
        drawn = arrows[f"{row.manifold} {row.family}"]
        flat = drawn.shape[2] == 2
        panel = figure.add_subplot(1, 3, index + 1, projection=None if flat else "3d")
        drawn = drawn[: 130 if flat else 500]
        drawn = drawn if flat else drawn[drawn[:, 0, 2] > 0]
        for colour, tangents in zip(COLOURS, drawn[:, 1:].swapaxes(0, 1), strict=False):
            tangents = 0.18 * tangents / np.sqrt(np.mean(np.sum(tangents**2, axis=1)))
            style = {"angles": "xy", "scale_units": "xy", "scale": 1} if flat else {"lw": 0.6}
            panel.quiver(*drawn[:, 0].T, *tangents.T, color=colour, **style)
        title = f"{row.manifold.capitalize()}, {row.family} family"
        panel.set_title(f"{title}\n|cosine| {row.cosine:.4f}")
        panel.set(xlabel="x", xlim=(-1.5, 1.5), xticks=[-1, 0, 1])
        panel.set(ylabel="y", ylim=(-1.5, 1.5), yticks=[-1, 0, 1])
        if not flat:
            panel.set(zlabel="z", zlim=(-0.5, 0.5), zticks=[0])
            panel.view_init(55, -60)  # type: ignore[attr-defined]
            panel.grid(False)
        panel.set_aspect("equal")
    figure.suptitle("Learned fields at held-out points. Of the torus, the upper half is shown.")
    return figure
