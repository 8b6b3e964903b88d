"""The figures of `liefit measure`."""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import ConvexHull

from liefit.align.measure.measured import Measured, Outline
from liefit.io.figures import COLOURS, MARKERS, WIDTH, class_colours, panels, plain

MOST_COMPONENTS = 3
MOST_CLASSES = 10
MOST_NAMED = 8  # outliers
MOST_NUMBERED = 40  # landmarks
FEW = 12  # landmarks, whose order says nothing of an outline
MOST_PANELS = 12  # of labels
VISIBLE = 0.06  # of the shape's length; a smaller change is enlarged
GREY = "0.7"


def colouring(metadata: pd.DataFrame) -> pd.Series | None:
    """Return the first column that has a few classes."""
    few = (column for _, column in metadata.items() if 1 < column.nunique() <= MOST_CLASSES)
    return next((column.fillna("") for column in few if column.dtype == object), None)


def plot_shapes(outline: Outline, names: pd.Series, classes: pd.Series | None) -> Figure:
    """The specimens on the first two components, above the wireframes at the ends of three."""
    shapes = outline.shapes
    count = min(MOST_COMPONENTS, len(shapes.axes))
    tallness = np.ptp(shapes.mean.imag) / (np.ptp(shapes.mean.real) or 1)
    is_wide = tallness < 0.6
    down, across = (count, 2) if is_wide else (2, count)
    heights = [4.5, *[0.6 + np.clip(tallness * WIDTH / across, 1, 3)] * down]
    figure = Figure((WIDTH, sum(heights)), layout="constrained")
    grid = figure.add_gridspec(1 + down, across, height_ratios=heights)
    axes = figure.add_subplot(grid[0, :])
    x, y = np.c_[shapes.scores, np.zeros(len(shapes.scores))].T[:2]
    _scatter(axes, x, y, None if classes is None else classes[outline.rows])
    for row in np.argsort(-shapes.distances)[: min(MOST_NAMED, shapes.outliers.sum())]:
        _name(axes, names[outline.rows[row]], x[row], y[row])
    for k, axis in enumerate((axes.xaxis, axes.yaxis)[:count]):
        axis.set_label_text(f"PC{k + 1} ({shapes.shares[k]:.0%} of the variance in shape)")
    axes.set_aspect("equal", "datalim")
    links = _links(shapes.mean, outline.curves)
    for k in range(count):
        cells = [grid[1 + k, end] if is_wide else grid[1 + end, k] for end in range(2)]
        low = figure.add_subplot(cells[0])
        _draw_ends((low, figure.add_subplot(cells[1], sharex=low, sharey=low)), outline, k, links)
    return figure


def _draw_ends(pair: tuple[Axes, Axes], outline: Outline, k: int, links: np.ndarray) -> None:
    shapes = outline.shapes
    ends = shapes.scores[:, k].min(), shapes.scores[:, k].max()
    length = max(np.ptp(shapes.mean.real), np.ptp(shapes.mean.imag))
    reach = np.abs(ends).max() * np.abs(shapes.axes[k]).max()
    times = int(np.clip(round(VISIBLE * length / reach), 1, 10))
    enlarged = f", change × {times}" if times > 1 else ""
    for panel, score, word in zip(pair, ends, ("Lowest", "Highest"), strict=True):
        _wireframe(panel, shapes.mean, links, GREY)
        _wireframe(panel, shapes.mean + times * score * shapes.axes[k], links, COLOURS[0])
        panel.set_title(f"{word} PC{k + 1} ({shapes.shares[k]:.0%}){enlarged}", pad=10)
    if k == 0 and len(outline.titles) <= MOST_NUMBERED:
        for title, point in zip(outline.titles, shapes.mean, strict=True):
            _name(pair[0], title, point.real, point.imag)


def plot_areas(measured: Measured, classes: pd.Series | None) -> Figure:
    """For each label, every picture's area against its perimeter."""
    table, areas = measured.table, measured.main[:MOST_PANELS]
    across = min(3, len(areas))
    down = -(-len(areas) // across)
    figure, all_axes = panels(down, across, 3.5 * down + 0.5)
    unit = "mm" if table.unit[0] == "mm" else "pixels"
    for index, (axes, title) in enumerate(zip(all_axes, areas, strict=False)):
        label = title.removesuffix("_area")
        x, y = table[f"{label}_perimeter"].to_numpy(), table[title].to_numpy()
        _scatter(axes, x, y, classes, with_key=index == across - 1)
        for row in table.index[table.outlier.eq(True) & np.isfinite(x)][:MOST_NAMED]:
            _name(axes, table.name[row], x[row], y[row])
        square = "mm²" if unit == "mm" else unit
        axes.set(title=plain(label), xlabel=f"Perimeter ({unit})", ylabel=f"Area ({square})")
    for axes in all_axes[len(areas) :]:
        axes.remove()
    return figure


def _scatter(
    axes: Axes, x: np.ndarray, y: np.ndarray, classes: pd.Series | None, with_key: bool = True
) -> None:
    if classes is None:
        axes.scatter(x, y, 18)
        return
    colours = class_colours(classes)
    marks = []
    for index, (name, colour) in enumerate(colours.items()):
        own = (classes == name).to_numpy()
        marker = MARKERS[index % len(MARKERS)]
        marks.append(axes.scatter(x[own], y[own], 18, color=colour, marker=marker))
    if with_key:
        names = [plain(name) or "no entry" for name in colours]
        title = plain(str(classes.name))
        axes.legend(marks, names, title=title, loc="upper left", bbox_to_anchor=(1, 1))


def _name(axes: Axes, name: str, x: float, y: float) -> None:
    short = name.replace("\\", "/").rpartition("/")[2][-30:]
    axes.annotate(plain(short), (x, y), (4, 4), textcoords="offset points", size=7, color="0.3")


def _wireframe(axes: Axes, shape: np.ndarray, links: np.ndarray, colour: str) -> None:
    places = np.c_[shape.real, shape.imag]
    axes.add_collection(LineCollection(list(places[links]), colors=colour, linewidths=1.2))
    axes.plot(*places.T, "o", ms=3.5 if len(shape) < 100 else 1.5, color=colour)
    axes.set_aspect("equal")
    axes.set_axis_off()


def _links(mean: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """Return the pairs of landmarks that a wireframe joins, since no file says which.

    A curve is joined in its order, and so are landmarks that were clicked along an outline. Others
    are joined to their neighbours and round their rim.
    """
    links = [(a, b) for a, b in pairwise(range(len(mean))) if curves[a] == curves[b] > 0]
    fixed = mean[curves == 0]
    if len(fixed) > 1:
        gaps = np.abs(fixed[:, None] - fixed)
        tree, steps = minimum_spanning_tree(gaps), np.abs(np.diff(fixed))
        if len(fixed) > FEW and steps.sum() < 1.5 * tree.sum():
            links += [(a, a + 1) for a in np.flatnonzero(steps <= 2 * tree.max()).tolist()]
        else:
            links += zip(*tree.nonzero(), strict=True)
            links += _rim(fixed) if len(fixed) > 2 else []
    return np.array(links, int).reshape(-1, 2)


def _rim(points: np.ndarray) -> list[tuple[int, int]]:
    hull = ConvexHull(np.c_[points.real, points.imag], qhull_options="QJ")  # they may be in line
    return hull.simplices.tolist()
