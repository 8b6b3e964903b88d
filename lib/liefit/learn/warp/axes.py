"""From fitted fields and coordinates to the transformations: direction, size, order, sign, name."""

from collections.abc import Container
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import block_diag, null_space

from liefit.learn.linear.disentangle import decorrelate
from liefit.learn.warp import colour, registration
from liefit.learn.warp.fields import COMPONENTS, LIGHT, Fields
from liefit.learn.warp.names import Name, describe, numbered, of_colour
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
        """With axes of further coordinates."""
        return Axes(
            block_diag(self.mixing, other.mixing),
            np.r_[self.shares, other.shares],
            self.kinds + other.kinds,
            self.names + other.names,
            block_diag(self.unmixing, other.unmixing),
        )

    def arranged(self, kinds: Container[str], drift: np.ndarray | None) -> "Axes":
        """Those of these kinds, the largest first, each pointing as `drift` does."""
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
    """The fields' axes among those of colour, in their final order."""
    found = _of_fields(fields, features, coordinates, placed, steady)
    return (found.beside(colours) if colours else found).arranged(kinds, drift)


def _of_fields(
    fields: Fields, features: np.ndarray, coordinates: np.ndarray, placed: np.ndarray, steady: bool
) -> Axes:
    """Theorem 3.4 within each kind, on the `coordinates` and not on the pairs' strengths.

    Neighbours differ by small leftovers in every direction; the coordinates hold the large factors.
    Each axis is scaled so that the `placed` features have deviation 1.
    """
    kind_of = {component: kind for kind, parts in COMPONENTS.items() for component in parts}
    kinds = np.array([kind_of[used.argmax()] for used in fields.used])
    grams = [registration.metric(fields, features, plane) for plane in (SHAPE, BRIGHTNESS)]
    mixing = np.eye(len(fields))
    for kind in set(kinds) - ({"motion"} if steady else set()):
        block = np.ix_(kinds == kind, kinds == kind)
        own = coordinates[:, kinds == kind]
        if kind == "light":
            mixing[block] = _of_light(Fields(fields.values[kinds == kind]), features, own)
        else:
            mixing[block] = decorrelate(own, grams[SHAPE][block])
    mixing /= np.linalg.norm(mixing, axis=1, keepdims=True)
    mixing *= np.maximum((placed @ np.linalg.inv(mixing)).std(axis=0), LEAST_DEVIATION)[:, None]

    names, signs = describe(fields.mixed(mixing), kinds.tolist(), features)
    mixing *= signs[:, None]
    explained = np.diag(mixing @ grams[BRIGHTNESS] @ mixing.T)
    return Axes(mixing, explained, kinds.tolist(), names, np.linalg.inv(mixing))


def of_casts(casts: np.ndarray, gram: np.ndarray, count: int) -> Axes:
    """The same theorem for colour, whose few coordinates need no pairs to be found."""
    units, deviations = (part[:count] for part in colour.principal(casts, gram))
    names, signs = zip(*(of_colour(unit, gram) for unit in units), strict=True)
    mixing = units * (signs * np.maximum(deviations, LEAST_DEVIATION))[:, None]
    explained = np.diag(mixing @ gram @ mixing.T)
    return Axes(mixing, explained, ["colour"] * count, list(names), gram @ mixing.T / explained)


def _of_light(fields: Fields, features: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    """A lamp's brightness, side and height are axes of their own, where the fields can make them.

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
