"""Figures of the tables that `covariates` and `stability` return."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from liefit.align.relations import VARIANCE
from liefit.io.figures import COLOURS, panels, plain
from liefit.learn.report.plots import titles_of
from liefit.learn.report.stability import STABLE

MOST_COLUMNS = 20  # of the metadata; those that the coordinates follow most are drawn


def plot_stability(table: pd.DataFrame, names: Sequence[str] | None = None) -> Figure:
    """Draw a bar for each transformation, from the table that `stability` returns."""
    figure, (axes,) = panels(1, 1, 1.2 + 0.28 * len(table), 7)
    titles = _titles(table, names, table)
    colours = np.where(table.stable, COLOURS[0], "0.7")
    bars = axes.barh(range(len(table)), table["match"], 0.6, color=colours)
    axes.bar_label(bars, fmt="%.2f", padding=2)
    axes.axvline(STABLE, color="0.6", lw=0.8, ls=":", zorder=0)
    axes.set_yticks(range(len(table)), [titles[k] for k in table.transformation])
    axes.set(xlim=(0, 1.1), xticks=np.arange(6) / 5, yinverted=True)
    axes.set_xlabel("least cosine among the fits to all and to each half")
    return figure


def plot_covariates(
    table: pd.DataFrame, names: Sequence[str] | None = None, stability: pd.DataFrame | None = None
) -> Figure:
    """Draw how each coordinate follows each column, from the table that `covariates` returns."""
    relations = table.dropna(subset="transformation").astype({"transformation": int})
    if relations.empty:
        figure, (axes,) = panels(1, 1, 1, 6)
        axes.set_title("No column of metadata has enough entries that vary.")
        axes.set_axis_off()
        return figure
    grid = relations.pivot(index="column", columns="transformation", values="value")
    grid = grid.loc[grid.abs().max(axis=1).nlargest(MOST_COLUMNS).index]
    classes = set(relations.column[relations.measure == VARIANCE])
    figure = Figure((5 + 0.42 * grid.shape[1], 3.4 + 0.3 * len(grid)), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(grid.shape[1] + 1, 5), sharey=True)
    shading = left.imshow(grid, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    figure.colorbar(shading, ax=left, ticks=[-1, 0, 1], pad=0.02)
    for (row, k), value in np.ndenumerate(grid):
        colour = "white" if abs(value) > 0.6 else "black"
        left.text(k, row, f"{value:.2f}", ha="center", va="center", size=7, color=colour)
    titles = _titles(relations, names, stability)
    short = [re.sub(r" \(.*\)", "", titles[k]) for k in grid]
    left.set_xticks(range(grid.shape[1]), short, rotation=50, ha="right", size=8)
    shown = [plain(str(title)[:30]) + (" *" if title in classes else "") for title in grid.index]
    left.set_yticks(range(len(grid)), shown)
    left.set_title("Rank correlation with each axis\n(* classes: share of its variance)", size=9)

    for when, marker in (("before", "o"), ("after", "x")):
        scores = table[table.measure.str.endswith(f"{when} normalising")].set_index("column").value
        right.plot(scores.reindex(grid.index).clip(lower=0), range(len(grid)), marker, label=when)
    right.set(xlim=(-0.05, 1.05), xlabel="R² (* accuracy)")
    right.set_title("Predicted on held-out images,\nbefore and after normalising", size=9)
    right.grid(color="0.92")
    figure.legend(loc="outside lower right", ncols=2)
    if (count := relations.column.nunique()) > len(grid):
        figure.suptitle(f"The {len(grid)} most related of {count} columns")
    return figure


def _titles(
    table: pd.DataFrame, names: Sequence[str] | None, stability: pd.DataFrame | None
) -> list[str]:
    names = names or [f"transformation {k}" for k in range(int(table.transformation.max()) + 1)]
    return list(map(plain, titles_of(names, stability)))
