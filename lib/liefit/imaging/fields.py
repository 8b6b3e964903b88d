"""Smooth motions: a basis for their velocities, and the displacement that following one makes."""

import numpy as np

from liefit.backend import Array
from liefit.imaging.sampling import compose

HALVINGS = 3  # a flow takes 2³ midpoint steps, by squaring


def flow(velocity: Array, halvings: int) -> Array:
    """The displacement after unit time in an (n, 2, h, w) field. Being a flow, it cannot fold."""
    step = velocity * 0.5**halvings
    half = step * 0.5
    displacement = compose(half, step) - half
    for _ in range(halvings):
        displacement = compose(displacement, displacement)
    return displacement


def cosines(side: int, count: int) -> np.ndarray:
    """(count + 1, side): the slowest cosines along one axis, and then a ramp from -1 to 1."""
    places = (np.arange(side) + 0.5) / side
    return np.vstack([np.cos(np.pi * np.outer(np.arange(count), places)), 2 * places - 1])
