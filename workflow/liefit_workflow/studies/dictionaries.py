"""Known dictionaries, and samples that are sparse in them."""

import numpy as np
from liefit.sparse.atoms import as_atoms

BENCHMARKS = {"P": (64, 64, 6, 2), "H": (128, 192, 4, 8)}  # n, m, k, r


def benchmark_atoms(name: str, rng: np.random.Generator) -> np.ndarray:
    """P has orthonormal 2 × 2 blocks. H is over-complete, with random supports and signs."""
    n, m, _, r = BENCHMARKS[name]
    if name == "P":
        return np.kron(np.eye(n // 2), [[1, 1], [1, -1]]) / np.sqrt(2)
    return sparse_codes(m, n, r, rng) / np.sqrt(r)


def gaussian_atoms(m: int, n: int, rng: np.random.Generator) -> np.ndarray:
    return as_atoms(rng.standard_normal((m, n)), n)


def sparse_codes(count: int, m: int, k: int, rng: np.random.Generator) -> np.ndarray:
    """Draw rows with ±1 at `k` of `m` places."""
    return rng.permuted(np.pad(rng.choice([-1.0, 1.0], (count, k)), ((0, 0), (0, m - k))), axis=1)


def noisy(values: np.ndarray, deviation: float, rng: np.random.Generator) -> np.ndarray:
    return values + deviation * rng.standard_normal(values.shape)
