"""Gives every picture a scale, since other programs mix units if only some have one."""

import numpy as np

from liefit.io.annotations import Annotations
from liefit.io.collection import Collection

AGREEMENT = 0.02  # within which two clicks on a ruler give the same scale again


def filled_scales(data: Annotations, pictures: Collection) -> np.ndarray:
    """Fill the gaps from the pictures' own calibration, or else with the scale that all share."""
    scales = data.scales.copy()
    known = ~np.isnan(scales)
    calibrated = np.full(len(scales), np.nan)
    calibrated[: len(pictures)] = [header.pixel_mm or np.nan for header in pictures.headers]
    is_calibrated = not np.isnan(calibrated[: len(pictures)]).any()
    ratios = (scales / calibrated)[: len(pictures)][known[: len(pictures)]]
    if is_calibrated and (not known.any() or _agree(ratios)):
        # The ratio is that of the units, or of a correction that a person made.
        return np.where(known, scales, calibrated * (np.median(ratios) if known.any() else 1))
    if _agree(scales[known]):
        scales[~known] = np.median(scales[known])
    return scales


def _agree(values: np.ndarray) -> bool:
    return len(values) > 0 and np.ptp(values) <= AGREEMENT * values.min()
