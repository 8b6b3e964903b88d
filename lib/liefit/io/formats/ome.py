"""The OME-XML with which microscopes describe a TIFF."""

import math
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tifffile import TiffPageSeries

from liefit.io.dataset import ON_ITS_SIDE, Picture
from liefit.io.units import MILLIMETRES


def pixel_sides(
    parts: list[TiffPageSeries], orientation: int
) -> tuple[float, float, float | None] | None:
    """Return an upright pixel's height and width, and their unit in millimetres, if it says."""
    root = ElementTree.fromstring(parts[0].keyframe.parent.ome_metadata or "")
    pixels = _images(root, parts)[0].findall("{*}Pixels")[0]
    sides = _sides(pixels, orientation)
    return sides and (*sides, _unit_mm(pixels, "X"))


def description(parts: list[TiffPageSeries], orientation: int, copy: Picture) -> bytes:
    """Describe the images that are written again, with their pages in order."""
    page = parts[0].keyframe
    root = ElementTree.fromstring(page.parent.ome_metadata or "")
    count = math.prod(parts[0].shape) // page.size
    images = _images(root, parts)
    for image in root.findall("{*}Image"):
        if image not in images:
            root.remove(image)
    if copy.to_original is not None:  # regions are drawn on the old pixels
        for parent in (root, *images):
            for region in parent.findall("{*}ROI") + parent.findall("{*}ROIRef"):
                parent.remove(region)
    for index, pixels in enumerate(root.iterfind("{*}Image/{*}Pixels")):
        first, *others = pixels.findall("{*}TiffData")
        first.clear()
        first.attrib = {"IFD": str(index * count), "PlaneCount": str(count)}
        pixels[:] = [part for part in pixels if part not in others]
        for axis, side in zip("YX", copy.values.shape, strict=False):
            pixels.set(f"Size{axis}", str(side))
        if sides := _sides(pixels, orientation):
            unit = pixels.get("PhysicalSizeXUnit", "µm")
            for axis, length in zip("YX", copy.spacing(*sides), strict=True):
                pixels.set(f"PhysicalSize{axis}", f"{length:.12g}")
                pixels.set(f"PhysicalSize{axis}Unit", unit)
    ElementTree.register_namespace("", root.tag[1:].partition("}")[0])
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)


def _images(root: Element, parts: list[TiffPageSeries]) -> list[Element]:
    pairs = zip(root.findall("{*}Image"), parts[0].keyframe.parent.series, strict=False)
    return [image for image, series in pairs if series in parts]


def _sides(pixels: Element, orientation: int) -> tuple[float, float] | None:
    """Return an upright pixel's height and width, in the unit of the stored width."""
    height, width = (float(pixels.get(f"PhysicalSize{axis}", 0)) for axis in "YX")
    if not width > 0:
        return None
    if (unit_down := _unit_mm(pixels, "Y")) and (unit_across := _unit_mm(pixels, "X")):
        height *= unit_down / unit_across
    height = height or width
    return (width, height) if orientation in ON_ITS_SIDE else (height, width)


def _unit_mm(pixels: Element, axis: str) -> float | None:
    return MILLIMETRES.get(pixels.get(f"PhysicalSize{axis}Unit", "µm"))
