"""Traversals along principal axes."""

import numpy as np
from liefit.learn.linear.axes import STRENGTH_UNIT
from liefit.learn.pairs.pca import principal_axes


class PcaTraversals:
    """Moves images in [0, 1] as `TransformationLearner.apply` does, and by the same strengths."""

    def __init__(self, images: np.ndarray, count: int) -> None:
        axes = principal_axes(images.reshape(len(images), -1), count)[0]
        self.axes = axes.reshape(-1, *images.shape[1:])
        self.spread = float(np.sqrt(images.var(axis=0, dtype=float).sum()))

    def apply(self, x: np.ndarray, k: int, strength: float) -> np.ndarray:
        return np.clip(x + strength * STRENGTH_UNIT * self.spread * self.axes[k], 0, 1)
