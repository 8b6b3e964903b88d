"""The rows of the factor A: which to drop, which to add, and how to balance them against T."""

import numpy as np

from liefit.backend import Array, like, namespace, to_numpy
from liefit.learn.families.passes.problem import State
from liefit.learn.solvers.spectrum import Spectrum, orthonormal

NEGLIGIBLE = 1e-4  # of the largest singular value of Z; single precision resolves little less


def balanced(state: State, keep: np.ndarray | None = None) -> Array:
    """Return the factor √S Vᵀ of Z = T A = U S Vᵀ, which gives that Z at the least penalty."""
    mixing, _ = _singular_mixing(state)
    return like(mixing if keep is None else mixing[keep], state.coefficients) @ state.coefficients


def _singular_mixing(state: State) -> tuple[np.ndarray, np.ndarray]:
    xp = namespace(state.coefficients)
    strengths = xp.astype(state.sweep.strengths, xp.float64)
    rows = xp.astype(state.coefficients, xp.float64)
    values, vectors = np.linalg.eigh(to_numpy(strengths.T @ strengths))
    root = vectors * np.sqrt(np.maximum(values, 0))
    squares, rotation = np.linalg.eigh(root.T @ to_numpy(rows @ rows.T) @ root)
    singular = np.sqrt(np.maximum(squares[::-1], 1e-60))
    return (root @ rotation[:, ::-1] / np.sqrt(singular)).T, singular


def still_needed(state: State) -> np.ndarray:
    """Mark the rows of the balanced factor that have not shrunk away."""
    _, singular = _singular_mixing(state)
    return singular > NEGLIGIBLE * max(state.penalty * 1e-2, singular.max(initial=0))


def unused(spectrum: Spectrum, coefficients: Array) -> tuple[Array, np.ndarray]:
    """Return the singular vectors and values of M outside the generators' span, largest first."""
    overlap = to_numpy(spectrum.vectors @ orthonormal(coefficients).T).astype(float)
    shares, rotation = np.linalg.eigh(overlap @ overlap.T)
    outside = rotation[:, shares < 0.5]
    values, rotation = np.linalg.eigh(outside.T * spectrum.values @ outside)
    mixing = like((outside @ rotation[:, ::-1]).T, coefficients)
    return mixing @ spectrum.vectors, np.sqrt(np.maximum(values[::-1], 0))


def at_rest(directions: Array, excess: np.ndarray) -> Array:
    """Scale new rows to where they will settle: a singular value s above λ ends at s - λ."""
    return directions * like(np.sqrt(excess)[:, None], directions)
