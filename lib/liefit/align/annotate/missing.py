"""Averages over pictures that leave missing values out, and are missing where all are."""

import numpy as np
from numpy.typing import ArrayLike


def mean_known(values: ArrayLike) -> np.ndarray:
    return np.ma.filled(np.ma.masked_invalid(values).mean(axis=0), np.nan)


def median_known(values: ArrayLike) -> np.ndarray:
    return np.ma.filled(np.ma.median(np.ma.masked_invalid(values), axis=0), np.nan)
