"""From fitted fields and coordinates to the transformations: direction, size, order, sign, name."""

from collections.abc import Container
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import block_diag, null_space

from liefit.learn.linear.disentangle import decorrelate
from liefit.learn.warp import colour, registration
from liefit.learn.warp.fields import COMPONENTS, LIGHT, Fields
from liefit.learn.warp.names import Name, describe, describe_colour, numbered
from liefit.learn.warp.preprocessor import BRIGHTNESS, SHAPE

LEAST_DEVIATION = 1e-4  # of a coordinate that nothing moves, so that it can still be divided by
HELD = (0.9, 0.8, 0.8)  # the least cosines of an even gain and of two ramps with the light fields


@dataclass(frozen=True)
class Axes:
    mixing: np.ndarray  # (K, B), of the fitted coordinates
    shares: np.ndarray
    kinds: list[str]
    names: list[Name]
    unmixing: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))  # (B, K)

    def beside(self, other: "Axes") -> "Axes":
        """Join these axes with those of further coordinates."""
        return Axes(
            block_diag(self.mixing, other.mixing),
            np.r_[self.shares, other.shares],
            self.kinds + other.kinds,
            self.names + other.names,
            block_diag(self.unmixing, other.unmixing),
        )

    def arranged(self, kinds: Container[str], drift: np.ndarray | None) -> "Axes":
        """Keep the axes of these kinds, put the largest first, and point each as `drift` does."""
        order = [k for k in np.argsort(-self.shares, kind="stable") if self.kinds[k] in kinds]
        backward = np.zeros(len(self.kinds), bool) if drift is None else drift @ self.unmixing < 0
        signs = np.where(backward, -1, 1)
        return Axes(
            (self.mixing * signs[:, None])[order],
            self.shares[order] / (self.shares[order].sum() or 1),
            [self.kinds[k] for k in order],
            numbered([self.names[k].reversed() if backward[k] else self.names[k] for k in order]),
            (self.unmixing * signs)[:, order],
        )


def choose(
    fields: Fields,
    features: np.ndarray,
    coordinates: np.ndarray,
    placed: np.ndarray,
    drift: np.ndarray | None,
    steady: bool = False,
    colours: Axes | None = None,
    kinds: Container[str] = tuple(COMPONENTS),
) -> Axes:
    """Choose the fields' axes, and put them in their final order among those of colour."""
    chosen = _field_axes(fields, features, coordinates, placed, steady)
    if colours:
        chosen = chosen.beside(colours)
    return chosen.arranged(kinds, drift)


def _field_axes(
    fields: Fields, features: np.ndarray, coordinates: np.ndarray, placed: np.ndarray, steady: bool
) -> Axes:
    """Apply Theorem 3.4 within each kind, to the `coordinates` and not the pairs' strengths.

    Neighbours differ by small leftovers in every direction; the coordinates hold the large factors.
    Each axis is scaled so that the `placed` features have a standard deviation of 1.
    """
    kind_of = {component: kind for kind, parts in COMPONENTS.items() for component in parts}
    kinds = np.array([kind_of[used.argmax()] for used in fields.used])
    grams = [registration.metric(fields, features, plane) for plane in (SHAPE, BRIGHTNESS)]
    mixing = np.eye(len(fields))
    for kind in set(kinds):
        if steady and kind == "motion":
            continue
        block = np.ix_(kinds == kind, kinds == kind)
        own = coordinates[:, kinds == kind]
        if kind == "light":
            mixing[block] = _light_axes(Fields(fields.values[kinds == kind]), features, own)
        else:
            mixing[block] = decorrelate(own, grams[SHAPE][block])
    mixing /= np.linalg.norm(mixing, axis=1, keepdims=True)
    mixing *= np.maximum((placed @ np.linalg.inv(mixing)).std(axis=0), LEAST_DEVIATION)[:, None]

    names, signs = describe(fields.mixed(mixing), kinds.tolist(), features)
    mixing *= signs[:, None]
    explained = np.diag(mixing @ grams[BRIGHTNESS] @ mixing.T)
    return Axes(mixing, explained, kinds.tolist(), names, np.linalg.inv(mixing))


def colour_axes(casts: np.ndarray, gram: np.ndarray, count: int) -> Axes:
    """Apply Theorem 3.4 to colour, whose few coordinates can be found without pairs."""
    units, deviations = colour.principal(casts, gram)
    units, deviations = units[:count], deviations[:count]
    names, signs = zip(*(describe_colour(unit, gram) for unit in units), strict=True)
    mixing = units * (signs * np.maximum(deviations, LEAST_DEVIATION))[:, None]
    explained = np.diag(mixing @ gram @ mixing.T)
    return Axes(mixing, explained, ["colour"] * count, list(names), gram @ mixing.T / explained)


def _light_axes(fields: Fields, features: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    """Give a lamp's brightness, side and height their own axes, where the fields can make them.

    A lamp at either side darkens the whole, so an axis with some brightness in it would rise and
    fall again as the lamp goes round. Side and height often vary alike, and could then mix anyhow.
    """
    plain = np.zeros((3, *fields.values.shape[1:]), np.float32)
    plain[0, LIGHT] = 1
    plain[1:, LIGHT] = np.indices(fields.size) / max(fields.size)
    products = registration.metric(Fields(np.r_[fields.values, plain]), features, BRIGHTNESS)
    gram, own = products[:-3, :-3], products[-3:, -3:]
    root = np.linalg.cholesky(own + (1e-5 * own[0, 0] or 1) * np.eye(3))
    overlaps = np.linalg.solve(root, products[-3:, :-3])  # with the three, made orthonormal
    nearest = np.linalg.lstsq(gram, overlaps.T)[0].T
    held = np.sum(nearest * overlaps, axis=1) > np.square(HELD)
    others = null_space(overlaps[held]).T if held.any() else np.eye(len(fields))
    if not len(others):
        return nearest[held]
    left = (coordinates @ np.linalg.inv(np.vstack([nearest[held], others])))[:, held.sum() :]
    return np.vstack([nearest[held], decorrelate(left, others @ gram @ others.T) @ others])
