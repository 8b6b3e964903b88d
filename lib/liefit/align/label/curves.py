"""Semilandmarks: points that lie evenly along a curve."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.interpolate import CubicSpline

STEPS = 20  # between two points, by which the curve's length is measured


def curve_columns(n_points: int, curves: Sequence[int]) -> Iterator[slice]:
    start = n_points - sum(curves)
    for count in curves:
        yield slice(start, start + count)
        start += count


def evenly_spaced(points: np.ndarray) -> np.ndarray:
    """Slide (m, 2) points along the spline through them, until its arcs are equally long."""
    if len(points) < 3:
        return points
    spline = CubicSpline(np.arange(len(points)), points, bc_type="natural")
    along = np.linspace(0, len(points) - 1, STEPS * len(points))
    lengths = np.r_[0, np.linalg.norm(np.diff(spline(along), axis=0), axis=1).cumsum()]
    return spline(np.interp(np.linspace(0, lengths[-1], len(points)), lengths, along))
