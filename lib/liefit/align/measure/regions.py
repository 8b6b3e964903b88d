"""The area, perimeter and axes of one label in one mask."""

import numpy as np
from scipy import ndimage
from skimage import measure

LENGTHS = ("perimeter", "major_axis", "minor_axis")
CHORD = 4  # steps along an outline, over which the staircase of its pixels evens out


def region_measures(inside: np.ndarray, aspect: float) -> dict[str, float]:
    """Measure all of a label's pieces together, in pixel widths. `aspect` is a pixel's height."""
    if not inside.any():
        return {"area": 0.0, **dict.fromkeys(LENGTHS, np.nan), "pieces": 0}
    (box,) = ndimage.find_objects(inside.view(np.uint8))
    cut = np.pad(inside[box], 1).view(np.uint8)
    (region,) = measure.regionprops(cut, spacing=(aspect, 1.0))
    outlines = measure.find_contours(cut, 0.5, fully_connected="high")
    return {
        "area": region.area,
        "perimeter": sum(_length(outline[:-1] * (aspect, 1)) for outline in outlines),
        "major_axis": region.axis_major_length,
        "minor_axis": region.axis_minor_length,
        "pieces": ndimage.label(cut, np.ones((3, 3)))[1],
    }


def _length(outline: np.ndarray) -> float:
    """Step by step, a circle's outline would be 5% too long."""
    steps = np.clip(len(outline) // 16, 1, CHORD)
    return np.linalg.norm(np.roll(outline, steps, axis=0) - outline, axis=1).sum() / steps
