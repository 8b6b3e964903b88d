"""Sizes, distances and shapes from landmarks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from liefit.align.measure import scales
from liefit.align.measure.measured import Measured, Outline, about_origins, counted, listed
from liefit.align.measure.procrustes import Shapes, centroid_sizes, mirrored_ones
from liefit.io.annotations import CHECKED, CLICKED, PROPOSED, Annotations

FEWEST = 3  # specimens, and landmarks, from which there are shapes to compare


def measure_points(
    data: Annotations,
    own_unit: str = scales.MILLIMETRES,
    scale: float | None = None,
    distances: Sequence[tuple[str, str]] = (),
    without: Sequence[str] = (),
    mirror: bool | None = None,
) -> Measured:
    """`own_unit` is that of the annotations' own scales."""
    names = np.array(data.names, object)
    # With y running up, as in TPS and in every plot.
    points = data.points[..., 0] - 1j * data.aspects[:, None] * data.points[..., 1]
    is_placed = ~np.isnan(points)
    if not is_placed.any():
        raise ValueError("there are no points to measure")
    annotated = is_placed.any(axis=1)
    origins = pd.DataFrame(
        {
            state: np.sum(is_placed & (data.states == state), axis=1)
            for state in (CLICKED, CHECKED, PROPOSED)
        }
    )
    own = scales.settled(names, data.scales, annotated, scale, own_unit)
    used, notes = _used_landmarks(data, is_placed, without)
    sizes = centroid_sizes(points[:, used])
    sizes[~(points[:, used] != points[:, used][:, :1]).any(axis=1)] = np.nan  # all in one place
    lengths = {"centroid_size": sizes * own.lengths}
    for ends in distances:
        first, second = (_landmark(data.titles, end) for end in ends)
        title = f"distance_{data.titles[first]}_{data.titles[second]}"
        lengths[title] = np.abs(points[:, first] - points[:, second]) * own.lengths
    table = pd.DataFrame({"name": names, "unit": own.unit, **lengths}).join(origins)
    table["missing"] = np.sum(~is_placed, axis=1)
    notes = [
        f"Measured {counted(annotated.sum(), 'picture')}, with {counted(used.sum(), 'landmark')}.",
        about_origins(origins, "points"),
        *own.notes,
        *scales.about_sizes(names, lengths["centroid_size"]),
        *notes,
    ]
    measured = Measured(table, list(lengths), list(lengths), origins, "points", notes)
    rows = np.flatnonzero(~np.isnan(sizes))
    if min(len(rows), used.sum()) < FEWEST:
        notes.append(
            f"Shapes need {FEWEST} pictures that have the same {FEWEST} landmarks or more."
        )
        return measured
    whole = points[rows][:, used]
    mirrored = _to_reflect(whole, names[rows], mirror, notes)
    shapes = Shapes.from_points(np.where(mirrored[:, None], -whole.conj(), whole))
    outline = Outline(shapes, rows, np.array(data.titles)[used].tolist(), data.curve_numbers[used])
    measured.outline = outline
    measured.table = table.join(_shape_columns(outline, mirrored))
    notes += _about_shapes(outline, names[rows])
    return measured


def _landmark(titles: list[str], word: str) -> int:
    """Find a landmark by its name, or by its place if no names are numbers."""
    if word in titles:
        return titles.index(word)
    alike = [index for index, title in enumerate(titles) if title.casefold() == word.casefold()]
    if len(alike) == 1:
        return alike[0]
    if word.isdecimal() and 1 <= int(word) <= len(titles) and not any(map(str.isdecimal, titles)):
        return int(word) - 1
    shown = ", ".join(titles) if len(titles) <= 30 else f"{listed(titles)}, up to {titles[-1]}"
    raise ValueError(f"there is no landmark {word!r}; they are {shown}")


def _used_landmarks(
    data: Annotations, is_placed: np.ndarray, without: Sequence[str]
) -> tuple[np.ndarray, list[str]]:
    """Return which landmarks make the size and the shape, and what to say of missing ones."""
    names, titles = np.array(data.names, object), np.array(data.titles, object)
    annotated, used = is_placed.sum(axis=1) > 0, is_placed.sum(axis=0) > 0
    notes = []
    if not used.all():
        notes.append(f"No picture has the landmark {listed(titles[~used])}, which is left out.")
    if not annotated.all():
        notes.append(f"There are no points for {listed(names[~annotated])}.")
    used[[_landmark(data.titles, word) for word in without]] = False
    if not used.any():
        raise ValueError("--without leaves no landmark")
    gaps = ~is_placed & used & annotated[:, None]
    if gaps.any():
        worst = gaps.sum(axis=0).argmax()
        notes.append(
            f"Warning: points are missing in {gaps.any(axis=1).sum()} of the pictures "
            f"({listed(names[gaps.any(axis=1)])}), and those get no centroid size or shape. The "
            f"landmark {titles[worst]} is missing in {gaps[:, worst].sum()}; --without leaves a "
            "landmark out of all."
        )
    return used, notes


def _to_reflect(
    points: np.ndarray, names: np.ndarray, mirror: bool | None, notes: list[str]
) -> np.ndarray:
    mirrored, is_clear = mirrored_ones(points)
    if mirror is False or not mirrored.any():
        return np.zeros_like(mirrored)
    if is_clear or mirror:
        notes.append(f"Reflected {mirrored.sum()} as mirrored: {listed(names[mirrored])}.")
        return mirrored
    notes.append(
        f"Warning: {mirrored.sum()} of the specimens ({listed(names[mirrored])}) may be mirrored, "
        "or may only bend the other way. They are not reflected; give --mirror or --no-mirror."
    )
    return np.zeros_like(mirrored)


def _shape_columns(outline: Outline, mirrored: np.ndarray) -> pd.DataFrame:
    shapes = outline.shapes
    columns = {
        "mirrored": mirrored,
        "procrustes_distance": shapes.distances,
        "outlier": shapes.outliers,
        **{f"PC{k}": scores for k, scores in enumerate(shapes.scores.T, 1)},
    }
    return pd.DataFrame(columns, outline.rows)


def _about_shapes(outline: Outline, names: np.ndarray) -> list[str]:
    shapes = outline.shapes
    if not len(shapes.axes):
        return ["All the specimens have the same shape."]
    first = ", ".join(f"PC{k} {share:.0%}" for k, share in enumerate(shapes.shares[:3], 1))
    notes = [f"Shares of the variance in shape: {first}."]
    outliers = [row for row in np.argsort(-shapes.distances) if shapes.outliers[row]]
    if outliers:
        furthest = np.abs(shapes.coordinates - shapes.mean).argmax(axis=1)
        told = (f"{names[row]} (at {outline.titles[furthest[row]]})" for row in outliers)
        notes.append(
            f"Outliers, each with its most unusual landmark: {listed(told)}. They are kept, so "
            "check their points."
        )
    return notes
