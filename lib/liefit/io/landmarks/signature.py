"""Tells liefit's own proposals from a person's clicks, in any copy of a landmark file.

A proposal's last three decimals are a checksum of the others, which no longer fits once it moves.
"""

import zlib

import numpy as np

DECIMALS = 2  # before the checksum
FINE_DECIMALS = 6  # for units that are larger than pixels


def signed(points: np.ndarray, decimals: int = DECIMALS) -> np.ndarray:
    """Return (…, 2) points to so many decimals, with the checksum after those."""
    steps = np.floor(np.nan_to_num(points) * 10**decimals + 1e-4).astype("<i8")
    sums = [divmod(zlib.crc32(pair.tobytes()), 999) for pair in steps.reshape(-1, 2)]
    checks = 1 + np.reshape(sums, points.shape) % 999
    return np.where(np.isnan(points), np.nan, (1000 * steps + checks) / 10 ** (decimals + 3))


def are_signed(points: np.ndarray) -> np.ndarray:
    coarse, fine = (
        (np.abs(signed(points, decimals) - points) < 0.2 * 10.0 ** -(decimals + 3)).all(axis=-1)
        for decimals in (DECIMALS, FINE_DECIMALS)
    )
    return coarse | fine
