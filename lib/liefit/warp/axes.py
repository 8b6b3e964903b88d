"""From fitted fields and coordinates to the transformations: direction, size, order, sign, name."""

from dataclasses import dataclass

import numpy as np

from liefit.fitting.disentangle import decorrelate
from liefit.warp import alignment
from liefit.warp.fields import COMPONENTS, Fields
from liefit.warp.names import Name, describe, numbered
from liefit.warp.views import BRIGHTNESS, SHAPE

LEAST_DEVIATION = 1e-4  # of a coordinate that nothing moves, so that it can still be divided by


@dataclass(frozen=True)
class Axes:
    mixing: np.ndarray  # (K, K), of the fitted fields
    shares: np.ndarray
    kinds: list[str]
    names: list[Name]


def choose(
    fields: Fields, views: np.ndarray, coordinates: np.ndarray, placed: np.ndarray,
    drift: np.ndarray | None,
) -> Axes:  # fmt: skip
    """Theorem 3.4 within each kind, on the `coordinates` and not on the pairs' strengths.

    Neighbours differ by small leftovers in every direction; the coordinates hold the large factors.
    Each axis is scaled so that the `placed` views have deviation 1, and points as `drift` does.
    """
    kinds = np.array(
        [next(k for k, own in COMPONENTS.items() if used[own].any()) for used in fields.used]
    )
    grams = [alignment.metric(fields, views, plane) for plane in (SHAPE, BRIGHTNESS)]
    mixing = np.zeros((len(fields), len(fields)))
    for kind in set(kinds):
        own = np.ix_(kinds == kind, kinds == kind)
        mixing[own] = decorrelate(coordinates[:, kinds == kind], grams[int(kind == "light")][own])
    mixing /= np.linalg.norm(mixing, axis=1, keepdims=True)
    mixing *= np.maximum((placed @ np.linalg.inv(mixing)).std(axis=0), LEAST_DEVIATION)[:, None]

    names, signs = describe(fields.mixed(mixing), kinds.tolist(), views)
    mixing *= signs[:, None]
    if drift is not None:
        backward = drift @ np.linalg.inv(mixing) < 0
        mixing[backward] *= -1
        names = [
            name.reversed() if turn else name for name, turn in zip(names, backward, strict=True)
        ]
    explained = np.diag(mixing @ grams[BRIGHTNESS] @ mixing.T)
    order = np.argsort(-explained, kind="stable")
    shares = explained[order] / (explained.sum() or 1)
    return Axes(mixing[order], shares, kinds[order].tolist(), numbered([names[k] for k in order]))
