"""From fitted fields and coordinates to the transformations: direction, size, order, sign, name."""

from dataclasses import dataclass

import numpy as np

from liefit.fitting.disentangle import decorrelate
from liefit.warp import registration
from liefit.warp.fields import COMPONENTS, Fields
from liefit.warp.names import Name, describe, numbered
from liefit.warp.preprocessor import BRIGHTNESS, SHAPE

LEAST_DEVIATION = 1e-4  # of a coordinate that nothing moves, so that it can still be divided by


@dataclass(frozen=True)
class Axes:
    mixing: np.ndarray  # (K, K), of the fitted fields
    shares: np.ndarray
    kinds: list[str]
    names: list[Name]


def choose(
    fields: Fields,
    features: np.ndarray,
    coordinates: np.ndarray,
    placed: np.ndarray,
    drift: np.ndarray | None,
    steady: bool = False,
) -> Axes:
    """Theorem 3.4 within each kind, on the `coordinates` and not on the pairs' strengths.

    Neighbours differ by small leftovers in every direction; the coordinates hold the large factors.
    Each axis is scaled so that the `placed` features have deviation 1, and points as `drift` does.
    """
    kind_of = {component: kind for kind, parts in COMPONENTS.items() for component in parts}
    kinds = np.array([kind_of[used.argmax()] for used in fields.used])
    grams = [registration.metric(fields, features, plane) for plane in (SHAPE, BRIGHTNESS)]
    mixing = np.eye(len(fields))
    for kind in set(kinds) - ({"motion"} if steady else set()):
        block = np.ix_(kinds == kind, kinds == kind)
        gram = grams[int(kind == "light")][block]
        mixing[block] = decorrelate(coordinates[:, kinds == kind], gram)
    mixing /= np.linalg.norm(mixing, axis=1, keepdims=True)
    mixing *= np.maximum((placed @ np.linalg.inv(mixing)).std(axis=0), LEAST_DEVIATION)[:, None]

    names, signs = describe(fields.mixed(mixing), kinds.tolist(), features)
    mixing *= signs[:, None]
    if drift is not None:
        backward = drift @ np.linalg.inv(mixing) < 0
        mixing[backward] *= -1
        names = [name.reversed() if backward[k] else name for k, name in enumerate(names)]
    explained = np.diag(mixing @ grams[BRIGHTNESS] @ mixing.T)
    order = np.argsort(-explained, kind="stable")
    shares = explained[order] / (explained.sum() or 1)
    return Axes(mixing[order], shares, kinds[order].tolist(), numbered([names[k] for k in order]))
