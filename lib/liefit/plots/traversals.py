"""Sheets of items moved both ways along each transformation."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from liefit.plots.style import COLOURS, WIDTH, mosaic, panels, show


def traversal_sheet(
    strips: np.ndarray,
    strengths: np.ndarray,
    titles: Sequence[str],
    groups: Sequence[tuple[str, int]] = (),
    n_columns: int = 5,
    unit: str = "strength",
) -> Figure:
    """A panel for each of `strips`, of shape (panels, items, strengths, h, w[, c]).

    `groups` are the names and sizes of runs of items.
    """
    count, n_items, n_steps, height, width = strips.shape[:5]
    n_columns = min(n_columns, count)
    n_rows = math.ceil(count / n_columns)
    panel_width = min(WIDTH / n_columns, 4.5)
    text_height = 0.5 + 0.15 * max(title.count("\n") + 1 for title in titles)
    panel_height = panel_width * n_items * height / (n_steps * width) + text_height
    figure, axes = panels(n_rows, n_columns, n_rows * panel_height + 0.3, n_columns * panel_width)
    for index, (panel, strip, title) in enumerate(zip(axes, strips, titles, strict=False)):
        show(panel, mosaic(strip))
        panel.set_title(title, size=8.5, parse_math=False)
        corner = (n_steps // 2 * width - 0.5, -0.5)
        frame = Rectangle(corner, width, n_items * height, fill=False, ec=COLOURS[4], clip_on=False)
        panel.add_patch(frame)
        marked = [0, n_steps // 2, n_steps - 1]
        panel.set_xticks([(i + 0.5) * width for i in marked], [f"{strengths[i]:g}" for i in marked])
        panel.set_xlabel(unit, labelpad=0, size=8)
        panel.tick_params(length=0, labelsize=8)
        sizes = np.array([size for _, size in groups]) * height
        for edge in np.cumsum(sizes)[:-1]:
            panel.axhline(edge - 0.5, color="white", lw=1.5)
        if index % n_columns == 0 and len(groups) > 1:
            middles, names = np.cumsum(sizes) - sizes / 2, [name for name, _ in groups]
            panel.set_yticks(middles, names, rotation=90, va="center", parse_math=False)
    for panel in axes[count:]:
        panel.remove()
    return figure


def effect_titles(table: pd.DataFrame, names: pd.DataFrame) -> list[str]:
    """The measure that names each transformation, or else its largest effect."""
    titles = []
    for k, rows in table.groupby("transformation"):
        top = names.loc[k] if k in names.index else rows.loc[rows.effect.abs().fillna(0).idxmax()]
        size = f"{top.effect:+.1f} σ in {math.floor(100 * np.nan_to_num(top.consistency))}%"
        named = k in names.index
        titles.append(
            f"{k}: {top.measure}\n{size}" if named else f"{k}: mixed\n{top.measure} {size}"
        )
    return titles
