"""Figures of a fitted model of either kind. Each function returns a matplotlib figure.

Each takes `names`, the user's own: one for each transformation, or a dict for some. With the table
that `stability` returns, the unstable ones are marked.
"""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from liefit.imaging.sampling import WHOLE, inverse, resize
from liefit.io.figures import (
    ARROW_STYLE,
    COLOURS,
    WIDTH,
    class_colours,
    panels,
    plain,
    show,
)
from liefit.io.items import as_numbers
from liefit.io.metadata import numbers_of
from liefit.io.pixels import displayable
from liefit.learn.report.effects import traverse
from liefit.learn.report.sheets import SHEET_SIDE, traversal_sheet, vector_sheet
from liefit.learn.report.stability import mates_in
from liefit.learn.strengths import index_of, renamed
from liefit.learn.warp.fields import LIGHT

ARROWS = 12  # along the longer side
MOST_LISTED = 20  # classes in a legend
Names = Sequence[str] | Mapping[Any, str] | None


def plot_traversals(
    model: Any,
    images: ArrayLike,
    strength: float = 2.5,
    n_steps: int = 2,
    names: Names = None,
    stability: pd.DataFrame | None = None,
    only: Sequence[int] | None = None,
) -> Figure:
    """Draw a panel for each transformation, or those in `only`, with a row for each image."""
    titles = titles_of(names_of(model, names), stability)
    model, images = model.in_frame(images)
    shown = list(range(len(titles)) if only is None else only)
    chosen = {k: titles[k] for k in shown}
    return sheet(model, as_numbers(images), strength, n_steps, chosen, large=True)


def sheet(
    model: Any,
    items: np.ndarray,
    strength: float,
    n_steps: int,
    titles: dict[int, str],
    groups: Sequence[tuple[str, int]] = (),
    large: bool = False,
) -> Figure:
    """Draw the transformations that have `titles`. `groups` name and count runs of items."""
    strengths = np.linspace(-strength, strength, 2 * n_steps + 1)
    zoomed = large or model.crop
    shown = at_sheet_size(model, items) if zoomed else model.at_display_size(items)
    strips = traverse(model, shown, strengths, list(titles))
    if len(model.item_shape_) == 1:
        return vector_sheet(strips, strengths, list(titles.values()))
    wrapped = list(map(_two_lines, titles.values()))
    n_columns = 5 if len(titles) % 5 == 0 else 4
    if large:
        n_columns = 3
    shades = cropped(model, strips, 3) / _brightest(model, items)
    return traversal_sheet(
        shades, strengths, wrapped, groups, n_columns, [model.strength_unit], large
    )


def at_sheet_size(model: Any, items: np.ndarray) -> np.ndarray:
    left, top, right, bottom = model.crop or WHOLE
    side = SHEET_SIDE / min(right - left, bottom - top)
    return model.at_display_size(items, min(math.ceil(side), 4 * SHEET_SIDE))


def cropped(model: Any, images: np.ndarray, rows_axis: int) -> np.ndarray:
    """Cut out the part that was learned from. Round it the fields fade, which shows as a halo."""
    height, width = images.shape[rows_axis : rows_axis + 2]
    left, top, right, bottom = model.crop or WHOLE
    rows = slice(int(top * height), math.ceil(bottom * height))
    columns = slice(int(left * width), math.ceil(right * width))
    earlier_axes = [slice(None)] * rows_axis
    return images[*earlier_axes, rows, columns]


def heading_of(model: Any, score: pd.Series) -> str:
    """Return the heading of a sheet. `score` is the row of `score_table`."""
    method = f"The {score.family} family"
    if model.get_params().get("solver") == "adagrad":
        method = "The paper's algorithm"
    scores = f"Held-out score {score.score:.2f}; fixed directions {score.fixed_score:.2f}."
    scores = "" if score.family == "warp" else scores
    return f"{method}, from {score.n_train:,} items. {scores}"


def plot_fields(
    model: Any,
    images: ArrayLike,
    strength: float = 2.5,
    names: Names = None,
    stability: pd.DataFrame | None = None,
    only: Sequence[int] | None = None,
) -> Figure:
    """Draw what each transformation, or each in `only`, does to the mean of `images`.

    Arrows are a warp's motion, and colour is shown at both ends. Shading is a gain of light, or for
    any other kind the change to the first image: red is brighter, and blue darker.
    """
    model, images = model.in_frame(images)
    items = as_numbers(images)
    titles = titles_of(names_of(model, names), stability)
    shown = list(only or range(len(titles)))
    n_columns = min(4, len(shown))
    n_rows = math.ceil(len(shown) / n_columns)
    tall = items.shape[1] / items.shape[2] if items.ndim > 2 else 0.7
    side = WIDTH / 4
    height = n_rows * (side * tall + 0.75) + 0.5
    figure, axes = panels(n_rows, n_columns, height, max(5, n_columns * side))
    for panel, k in zip(axes, shown, strict=False):
        panel.set_title(_two_lines(titles[k]), size=8.5, parse_math=False)
        if items.ndim == 2:
            panel.plot(strength * model.tangents(items[:20])[:, k].T, color=COLOURS[0], alpha=0.4)
            panel.set(xlabel="column", ylabel="change")
        else:
            _field(panel, model, items, k, strength)
    for panel in axes[len(shown) :]:
        panel.remove()
    key = "Arrows are motion; red is brighter and blue darker"
    key = key if items.ndim > 2 else "A line is one item"
    figure.suptitle(f"At strength {strength:g}. {key}.", wrap=True)
    return figure


def _field(axes: Axes, model: Any, items: np.ndarray, k: int, strength: float) -> None:
    height, width = items.shape[1:3]
    kind = model.kinds_[k]
    if kind == "colour":
        ends = model.apply(np.stack([items.mean(axis=0)] * 2), k, [-strength, strength])
        halves = np.hstack([ends[0, :, : width // 2], ends[1, :, width // 2 :]])
        show(axes, halves / _brightest(model, items))
        axes.set_xlabel(f"−{strength:g} on the left, +{strength:g} on the right", size=8)
        return
    ground = items.mean(axis=0) if kind in ("motion", "light", "steered") else items[0]
    ground = np.atleast_3d(ground / _brightest(model, items)).astype(float)
    grey = displayable(ground[None])[0].mean(axis=2)
    show(axes, 0.5 + 0.5 * grey / (grey.max() or 1))
    if kind in ("motion", "steered"):
        left, top, right, bottom = np.multiply(model.crop or WHOLE, (width, height) * 2)
        gap = max(right - left, bottom - top) / ARROWS
        lines = (np.arange(left + gap / 2, right, gap), np.arange(top + gap / 2, bottom, gap))
        starts = np.reshape(np.meshgrid(*lines), (2, -1)) - 0.5
        moves = model.move_points(starts.T[None], {k: strength}, (height, width))[0].T - starts
        zoom = max(1, round(1.5 * gap / (np.hypot(*moves).max() + 1e-9)))
        axes.quiver(*starts, *moves, scale=1 / zoom, **ARROW_STYLE)
        axes.set_xlabel(f"arrows × {zoom}" if zoom > 1 else "", size=8, labelpad=1)
        return
    if kind == "light":
        editor = model.model_.editor
        whole = inverse(editor.preprocessor.box)
        change = strength * resize(editor.fields.values[k, LIGHT], (height, width), whole)
    else:
        change = np.atleast_3d(model.apply(items[:1], k, strength)[0] - items[0]).mean(axis=2)
        change = change / _brightest(model, items)
    most = np.abs(change).max() or 1
    opacity = 0.75 * np.sqrt(np.abs(change) / most)
    shading = axes.imshow(change, cmap="RdBu_r", vmin=-most, vmax=most, alpha=opacity)
    bar = axes.figure.colorbar(
        ScalarMappable(shading.norm, shading.cmap),
        axes.inset_axes((0.15, -0.06, 0.7, 0.035)),
        orientation="horizontal",
    )
    ends = np.array([-most, 0, most])
    gains = [f"×{gain:.2f}" for gain in np.exp(ends)]
    shares = [f"{ends[0]:.0%}", "of white", f"{ends[2]:+.0%}"]
    bar.set_ticks(ends.tolist(), labels=gains if kind == "light" else shares, size=7)


def plot_embedding(
    model: Any,
    images: ArrayLike,
    axes: Sequence[int | str] = (0, 1),
    colour: Any = None,
    names: Names = None,
    stability: pd.DataFrame | None = None,
    colours: Sequence[str] = (),
    coordinates: np.ndarray | None = None,
) -> Figure:
    """Draw each image as a dot, at two of its coordinates.

    Args:
        colour: A number or a class for each image. A named Series titles the key.
        colours: The colours of the classes, in their sorted order.
        coordinates: The result of `model.transform(images)`, if it is at hand.
    """
    known = names_of(model, names)
    places = np.asarray(model.transform(images) if coordinates is None else coordinates)
    chosen = [index_of(key, known) for key in axes[: len(known)]]
    points = np.c_[places[:, chosen], np.arange(len(places))][:, :2]  # one axis: against the item
    figure, (panel,) = panels(1, 1, 5, 6.5)
    titles = [*(titles_of(known, stability)[k] for k in chosen), "item"]
    panel.set(xlabel=plain(titles[0]), ylabel=plain(titles[1]))
    style: dict[str, Any] = {"s": np.clip(3e4 / len(points), 3, 30), "lw": 0, "rasterized": True}
    values = pd.Series([""] * len(points) if colour is None else colour)
    if len(values) != len(points):
        raise ValueError(f"colour must have a value for each of the {len(points)} images")
    title = plain(str(values.name or ""))
    cells = values.astype(object).where(values.notna(), "").map(str).to_numpy()
    numbers = numbers_of(cells.tolist())
    if numbers is not None and len(set(cells)) > 12 and values.dtype != "category":
        ramp = mpl.colormaps["viridis"].with_extremes(bad="0.8")
        dots = panel.scatter(*points.T, c=numbers, cmap=ramp, plotnonfinite=True, **style)
        figure.colorbar(dots, label=title, shrink=0.8)
        return figure
    palette = class_colours(cells, colours)
    panel.scatter(*points.T, c=[palette[cell] for cell in cells], **style)
    if 1 < len(palette) <= MOST_LISTED:
        keys = [panel.plot([], "o", color=shade, ms=5)[0] for shade in palette.values()]
        labels = [plain(name or "none") for name in palette]
        figure.legend(keys, labels, title=title, loc="outside right center")
    elif len(palette) > 1:
        panel.set_title(f"Coloured by {title or 'class'}: {len(palette)} classes")
    return figure


def names_of(model: Any, names: Names, defaults: Sequence[str] | None = None) -> list[str]:
    count = len(model.shares_)
    known = list(defaults or model.names_)
    if names is None or isinstance(names, Mapping):
        return renamed(known, names or {})
    if len(names) != count:
        raise ValueError(f"names must have one name for each of the {count} transformations")
    return list(names)


def titles_of(
    names: Sequence[str], stability: pd.DataFrame | None, notes: Sequence[str] = ()
) -> list[str]:
    """Return a title for each transformation: its number and name, over its note."""
    unstable = () if stability is None else set(stability.transformation[~stability.stable])
    marks = dict.fromkeys(unstable, ", unstable")
    marks |= {k: f", in a plane with {mate}" for k, mate in mates_in(stability).items()}
    titles = []
    for k, name in enumerate(names):
        title = name if name.endswith(f" {k}") else f"{k}: {name}"
        titles.append(title + marks.get(k, "") + (f"\n{notes[k]}" if notes else ""))
    return titles


def _two_lines(title: str) -> str:
    if "\n" in title:
        return title
    return title.replace(" (", "\n(", 1) if " (" in title else textwrap.fill(title, 34)


def _brightest(model: Any, images: np.ndarray) -> float:
    """Return the value that is drawn as white. Images of 16 bits seldom fill their range."""
    white = model.model_.white_of(images)
    return white if white <= 255 else images.max()
