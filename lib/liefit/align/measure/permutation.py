"""The share of some measurements' variance that one column explains, and its permutation test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

SHUFFLES = 999  # as in geomorph, so that the least p is 0.001


@dataclass(frozen=True)
class Test:
    n: int
    df: int
    r_squared: float
    p: float


def permutation_test(values: np.ndarray, column: pd.Series) -> Test:
    """Test (n, k) values against classes, or against a straight line in a column of numbers."""
    deviations = values - values.mean(axis=0)
    if column.dtype == object:
        codes, classes = pd.factorize(column)
        weights = 1 / np.sqrt(np.bincount(codes)[codes])
        basis = sparse.csr_array((weights, (codes, np.arange(len(codes)))))
        df = len(classes) - 1
    else:
        centred = (column - column.mean()).to_numpy()
        basis = centred[None] / np.linalg.norm(centred)
        df = 1

    def explained(rows: np.ndarray) -> float:
        return float(np.sum((basis @ rows) ** 2))

    rng = np.random.default_rng(0)
    observed = explained(deviations)
    by_chance = np.array([explained(rng.permutation(deviations)) for _ in range(SHUFFLES)])
    as_large = np.sum(by_chance >= observed * (1 - 1e-9))  # small samples have exact ties
    r_squared = observed / np.sum(deviations**2)
    return Test(len(values), df, r_squared, (1 + as_large) / (1 + SHUFFLES))
