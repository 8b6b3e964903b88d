"""How ImageJ calibrates a TIFF, after its TiffDecoder and its FileOpener.setCalibration."""

from dataclasses import dataclass
from typing import Any

from tifffile import RESUNIT

from liefit.io.units import MILLIMETRES

TAG_UNITS = {RESUNIT.NONE: "", RESUNIT.INCH: "inch", RESUNIT.CENTIMETER: "cm"}
SCREEN_DPI = 72  # which ImageJ ignores
MICRONS_IN_CM = 10_000


@dataclass(frozen=True)
class Calibration:
    per_unit: tuple[float, float]  # the stored pixels, across and down, in the unit that it shows
    tag_unit_mm: float | None  # the unit of the resolution tags, if that is a measured one


def own_unit(page: Any) -> str:
    """Return the unit of length in ImageJ's own description, if it has one."""
    unit = str((page.parent.imagej_metadata or {}).get("unit", "")).lower()
    return "" if unit.startswith("pixel") else unit


def calibration(page: Any) -> Calibration | None:
    """Most programs make up some dots in an inch. ImageJ uses those, but they measure nothing."""
    if "XResolution" not in page.tags or not min(page.resolution) > 0:
        return None
    across, down = page.resolution
    is_imagej = page.parent.is_imagej
    tag_unit = TAG_UNITS.get(page.tags.valueof("ResolutionUnit"))
    unit = own_unit(page) if is_imagej else tag_unit
    is_assumed = (across, down) == (1, 1) and not own_unit(page)
    if unit is None or is_assumed or (tag_unit, across) == ("inch", SCREEN_DPI):
        return None
    is_microscopic = unit == "cm" and across >= (10_000 if is_imagej else 1_000)
    if is_microscopic or (tag_unit, unit) == ("cm", "um"):
        return Calibration((across / MICRONS_IN_CM, down / MICRONS_IN_CM), MILLIMETRES["cm"])
    return Calibration((across, down), MILLIMETRES.get(own_unit(page)))
