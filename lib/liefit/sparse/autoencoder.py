"""The weight-tied autoencoder: x = act(W y + b), ŷ = Wᵀ x, with a fixed bias."""

from collections.abc import Iterator

import numpy as np

from liefit.sparse.atoms import as_atoms


def gradient(weights: np.ndarray, y: np.ndarray, bias: float | None) -> tuple[np.ndarray, float]:
    """Return the gradient of the mean ½‖y - ŷ‖², and that loss.

    The activation is a ReLU with `bias`, or a hard threshold at ½ if `bias` is None.
    """
    inputs = y @ weights.T + (bias or 0)
    active = np.abs(inputs) >= 0.5 if bias is None else inputs > 0
    codes = inputs * active
    residuals = y - codes @ weights
    descent = codes.T @ residuals + (residuals @ weights.T * active).T @ y
    return -descent / len(y), float(np.sum(residuals**2) / (2 * len(y)))


def train(weights: np.ndarray, y: np.ndarray, k: int, bias: float | None) -> Iterator[np.ndarray]:
    """Yield the unit rows of W after each step of size m / 2k, for codes with `k` entries."""
    while True:
        step = len(weights) / (2 * k) * gradient(weights, y, bias)[0]
        weights = as_atoms(weights - step, y.shape[1])
        yield weights
