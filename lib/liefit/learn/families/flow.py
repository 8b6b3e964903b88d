"""Moving along a vector field: exp(B) x for a matrix B, without forming it."""

from collections.abc import Callable

import numpy as np

from liefit.backend import Array, clip, like

STRIDE = 0.5  # the most that a step may be, times the field's norm
MAX_STEPS = 10_000


def step_counts(norms: np.ndarray) -> np.ndarray:
    if norms.max() > STRIDE * MAX_STEPS:
        raise ValueError(f"the strength is too large: following it takes over {MAX_STEPS} steps")
    return np.ceil(norms / STRIDE)


def follow(
    field: Callable[[Array], Array],
    points: Array,
    n_steps: np.ndarray,
    bounds: tuple[float, float] | None,
    basis: Array | None = None,
) -> Array:
    """Follow the field for unit time, by Runge-Kutta steps that each end within `bounds`.

    Each point has its own number of steps, so that its result does not depend on the others.
    With an (m, d) `basis` the field is on the coordinates, and a step passes through it only once.
    """
    counts = like(n_steps[:, None], points)
    for step in range(int(n_steps.max())):
        size = clip(counts - step, 0.0, 1.0) / clip(counts, 1.0)
        start = points if basis is None else points @ basis.T
        first = field(start)
        second = field(start + size / 2 * first)
        third = field(start + size / 2 * second)
        fourth = field(start + size * third)
        change = size / 6 * (first + 2 * (second + third) + fourth)
        points = points + like(change if basis is None else change @ basis, points)
        if bounds is not None:
            points = clip(points, *bounds)
    return points


def through(basis: Array | None, field: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """Turn a field on the coordinates in the (m, d) `basis` into one on whole items."""
    if basis is None:
        return lambda x: like(field(x), x)
    return lambda x: like(field(x @ basis.T) @ basis, x)
