"""Generators as fields on a grid, and the displacement that following them makes."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from liefit.backend import Array, like, namespace, to_numpy
from liefit.imaging import filters
from liefit.imaging.fields import HALVINGS, flow
from liefit.imaging.sampling import compose

DOWN, ACROSS, LIGHT, THICKNESS, BLUR = range(5)
COMPONENTS = {"motion": [DOWN, ACROSS], "light": [LIGHT], "thickness": [THICKNESS], "blur": [BLUR]}


@dataclass(frozen=True)
class Fields:
    """The K fields, each with five components.

    At strength 1 these are a velocity down and across and a radius of thickening, in the grid's
    pixels; a log gain of light; and half the variance of a blur.
    """

    values: Array  # (K, 5, h, w)

    def __len__(self) -> int:
        return self.values.shape[0]

    @property
    def size(self) -> tuple[int, ...]:
        return self.values.shape[2:]

    @cached_property
    def used(self) -> np.ndarray:
        """Which of the five components each field has, as (K, 5) booleans."""
        return to_numpy(namespace(self.values).any(self.values != 0, axis=(2, 3)))

    @property
    def components(self) -> list[int]:
        return np.flatnonzero(self.used.any(axis=0)).tolist()

    def acts(self, component: int, strengths: Array) -> bool:
        return bool(to_numpy(strengths)[:, self.used[:, component]].any())

    def mixed(self, mixing: Array) -> "Fields":
        xp = namespace(self.values)
        return Fields(xp.tensordot(like(mixing, self.values), self.values, axes=1))

    def summed(self, strengths: Array, component: int | slice) -> Array:
        """Weigh one component of the fields by (n, K) strengths. A slice takes several."""
        xp = namespace(strengths)
        values = self.values[:, component, ...]
        rows = xp.reshape(values, (len(self), math.prod(values.shape[1:])))
        return xp.reshape(strengths @ rows, (strengths.shape[0], *values.shape[1:]))

    def motion(self, strengths: Array, halvings: int = HALVINGS) -> Array:
        """Return where each pixel is read from. The opposite strengths give where it goes to."""
        return flow(self.summed(-strengths, slice(DOWN, ACROSS + 1)), halvings)

    def displacement(self, strengths: Array, shapes: Array, halvings: int = HALVINGS) -> Array:
        """Combine motion and thickness. `shapes` are (n, h, w), and only thickness reads them.

        Thickness is a flow along the image's own normals. That dilates or erodes an edge as a disc
        does, but it keeps a stroke's ridge, so that a thin one does not fade and can be restored.
        """
        moved = self.motion(strengths, halvings)
        if not self.acts(THICKNESS, strengths):
            return moved
        radii = self.summed(strengths, slice(THICKNESS, THICKNESS + 1))
        uphill = namespace(shapes).stack(filters.normals(shapes), axis=1)
        return compose(moved, flow(radii * uphill, halvings))

    def blurred(
        self, planes: Array, strengths: Array, zoom: float = 1, within: Array = 1.0
    ) -> Array:
        """Blur (n, c, h, w) planes that have `zoom` pixels to one of the grid's."""
        if not self.acts(BLUR, strengths):
            return planes
        times = strengths @ self.values[:, BLUR, self.size[0] // 2, self.size[1] // 2]
        return planes + within * filters.diffusion(planes, times * zoom**2)


def unit_tangents(shapes: Array, components: list[int]) -> dict[int, Array]:
    """For each of these components, return the (n, h, w) tangent of a field of ones."""
    down, across = filters.gradient(shapes)
    tangents = {DOWN: -down, ACROSS: -across, LIGHT: shapes}
    if THICKNESS in components:
        normal_down, normal_across = filters.normals(shapes)
        tangents[THICKNESS] = normal_down * down + normal_across * across
    if BLUR in components:
        tangents[BLUR] = filters.laplacian(shapes)
    return {component: tangents[component] for component in components}
