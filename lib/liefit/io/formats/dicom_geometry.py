"""What DICOM's tags say of where the pixels lie in the patient, and how that moves with a copy."""

import re
from typing import Any

import numpy as np
from scipy.linalg import polar

from liefit.io.dataset import Picture

# Each is in millimetres, down and then across. The first is the nearest to the patient.
SPACINGS = (
    "PixelSpacing",
    "ImagerPixelSpacing",
    "NominalScannedPixelSpacing",
    "ImagePlanePixelSpacing",
)
# These name places in the old pixels, and so do the groups of overlays.
OF_OLD_PLACES = re.compile(
    "FieldOfView|Shutter|Collimator(Shape|.*Edge)|(Circular|Polygonal)Collimator|"
    "ExposureControlSensingRegions|UltrasoundRegions|PixelAspectRatio|RTImagePosition"
)
OVERLAY_GROUPS = range(0x6000, 0x6100)
OPPOSITES = {
    "BIPED": {"L": "R", "R": "L", "A": "P", "P": "A", "H": "F", "F": "H"},
    "QUADRUPED": {
        **{"LE": "RT", "RT": "LE", "CR": "CD", "CD": "CR", "PR": "DI", "DI": "PR"},
        **{"PL": "D", "PA": "D", "D": "V", "V": "D", "M": "L", "L": "M", "R": "CD"},
    },
}
OBLIQUE = np.sin(np.radians(15))  # a direction that leans further gets a second letter


def spacing(tags: Any) -> tuple[float, float] | None:
    """Return a pixel's height and width in millimetres, if the file says."""
    return next(filter(None, (_sides(tags, keyword) for keyword in SPACINGS)), None)


def pixel_sides(tags: Any) -> tuple[float, float]:
    """Return a pixel's height and width in any unit."""
    return spacing(tags) or _sides(tags, "PixelAspectRatio") or (1.0, 1.0)


def move(tags: Any, copy: Picture) -> None:
    """Give the tags the geometry of a copy: the turn, flip and scale nearest to its warp."""
    assert copy.to_original is not None
    sides = np.array(pixel_sides(tags))
    # The columns are the copy's down and across, as shares of the original's.
    directions = polar(sides[:, None] * copy.to_original[:2, :2])[0]
    orientation = _element(tags, "ImageOrientationPatient", 6)
    if orientation:
        old_axes = np.reshape(orientation.value, (2, 3)).astype(float)[::-1]  # down, across
        new_axes = directions.T @ old_axes
        orientation.value = _decimals(new_axes[::-1].ravel())
        if position := _element(tags, "ImagePositionPatient", 3):
            centre = (np.array(copy.values.shape[:2]) - 1) / 2
            old_centre = copy.to_original[:2] @ [*centre, 1]
            shift = (old_centre * sides) @ old_axes - (centre * copy.spacing(*sides)) @ new_axes
            position.value = _decimals(np.array(position.value, float) + shift)
    if letters := _element(tags, "PatientOrientation", 2):
        opposites = OPPOSITES.get(tags.get("AnatomicalOrientationType"), OPPOSITES["BIPED"])
        letters.value = _turned_letters(letters.value, directions, opposites)
    for keyword in SPACINGS:
        if old_sides := _sides(tags, keyword):
            _element(tags, keyword, 2).value = _decimals(copy.spacing(*old_sides))
    for element in list(tags):
        if element.tag.group in OVERLAY_GROUPS or OF_OLD_PLACES.search(element.keyword):
            del tags[element.tag]


def _turned_letters(old: list[str], directions: np.ndarray, opposites: dict[str, str]) -> list[str]:
    """Return the sides of the body towards which the rows and the columns run, or none."""
    across, down = (re.match("|".join(opposites), text) for text in old)
    if not across or not down:
        return []
    sides = [down[0], across[0]]
    on_its_side = abs(directions[0, 1]) > abs(directions[0, 0])
    letters = []
    for axis in (1, 0):
        main = 1 - axis if on_its_side else axis
        text = ""
        for old_axis in (main, 1 - main):
            share = directions[old_axis, axis]
            if abs(share) > OBLIQUE:
                text += sides[old_axis] if share > 0 else opposites[sides[old_axis]]
        letters.append(text)
    return letters


def _element(tags: Any, keyword: str, count: int) -> Any:
    """Find a tag that has `count` values. Enhanced DICOM keeps them in its functional groups."""
    groups = [
        *tags.get("PerFrameFunctionalGroupsSequence", []),
        *tags.get("SharedFunctionalGroupsSequence", []),
    ]
    elements = [tags[keyword]] if keyword in tags else []
    elements += [each for group in groups for each in group.iterall() if each.keyword == keyword]
    return next((element for element in elements if count == element.VM), None)


def _sides(tags: Any, keyword: str) -> tuple[float, float] | None:
    element = _element(tags, keyword, 2)
    down, across = (float(side or 0) for side in element.value) if element else (0, 0)
    return (down, across) if min(down, across) > 0 else None


def _decimals(numbers: Any) -> list[str]:
    """A decimal of DICOM has up to 16 characters."""
    return [f"{round(number, 10) + 0.0:.9g}" for number in numbers]
