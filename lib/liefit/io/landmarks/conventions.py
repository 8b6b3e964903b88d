"""How a file's coordinates lie on a picture. This is the one place that converts them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from liefit.io.dataset import ON_ITS_SIDE, Header
from liefit.io.landmarks.records import Record

SLACK = 1.5  # pixels by which a point may lie beyond its picture, as conventions differ by one
CORNER = 0.04  # of a picture's longer side; points that all lie within it are in other units
SAME_SHAPE = 0.02  # the difference in the ratio of their sides, up to which two sizes agree
Placed = Sequence[tuple[Record, Header]]


@dataclass(frozen=True)
class Convention:
    y_up: bool = False
    origin: str = "centre"  # or "corner", of the first pixel
    pixels: str | None = None  # "upright" or "stored"; None if the format leaves that open
    # "pixels"; "shares" of the picture; pixels of the size that is "stated" in the file; the
    # units in which the picture is "calibrated"; or the number of pixels in a unit.
    units: str | float = "pixels"

    def __str__(self) -> str:
        return (
            f"{'up' if self.y_up else 'down'} {self.origin} {self.pixels or 'upright'} {self.units}"
        )

    @classmethod
    def from_text(cls, text: str) -> "Convention":
        way, origin, pixels, units = text.split()
        return cls(way == "up", origin, pixels, units if units.isalpha() else float(units))

    def size(self, header: Header) -> np.ndarray:
        """Return the width and the height of the picture as the file's program showed it."""
        is_stored = self.pixels == "stored"
        return np.flip((header.height, header.width) if is_stored else header.upright_size)

    def unit(self, record: Record, header: Header | None) -> np.ndarray:
        """Return the pixels in one of the file's units, along its x and its y."""
        if not isinstance(self.units, str):
            return np.full(2, self.units)
        if header and self.units == "shares":
            return self.size(header)
        if header and self.units == "stated" and record.size:
            return self.size(header) / record.size
        if header and self.units == "calibrated" and header.per_unit:
            return np.array(header.per_unit)
        return np.ones(2)

    def matrix(self, record: Record, header: Header | None) -> np.ndarray:
        """Return the 3 × 3 matrix from the file's (x, y) to those of `Annotations`."""
        matrix = np.diag([*self.unit(record, header), 1.0])
        if self.y_up:
            matrix[1] *= -1
            matrix[1, 2] = self.size(header)[1] if header else 0
        if self.origin == "corner" or self.units == "shares":
            matrix[:2, 2] -= 0.5
        if header and self.pixels == "stored":
            matrix = _to_upright(header) @ matrix
        return matrix

    def settled(self, placed: Placed, path: Path, units_given: bool) -> "Convention":
        """Decide what is still open, by the points and their pictures; or say which flag does."""
        placed = [
            (record, header) for record, header in placed if not np.isnan(record.points).all()
        ]
        if not placed:
            return self
        largest = max(np.nanmax(np.abs(record.points)) for record, _ in placed)
        if not units_given and self.units == "stated" and largest <= 1:
            return replace(self, units="shares").settled(placed, path, True)
        settled = replace(self, pixels=self.pixels or self._pixels(placed, path))
        if not units_given:
            settled._require_units(placed, path)
        return settled

    def _pixels(self, placed: Placed, path: Path) -> str:
        turned = [(record, header) for record, header in placed if header.orientation != 1]
        if not turned:
            return "upright"
        fitting = [
            way
            for way in ("upright", "stored")
            if all(replace(self, pixels=way)._fits(record, header) for record, header in turned)
        ]
        if len(fitting) != 1:
            raise ValueError(
                f"the camera marked {turned[0][0].name} as turned, and {path} does not show which "
                "way it was annotated. Give --pixels stored for a program that ignores the turn, "
                "as ImageJ does, or else --pixels upright"
            )
        return fitting[0]

    def _fits(self, record: Record, header: Header) -> bool:
        if record.size and self.units in ("stated", "shares"):
            across, down = self.size(header) / record.size
            if abs(np.log(across / down)) > SAME_SHAPE:
                return False
        points = moved(self.matrix(record, header), record.points)
        last = np.flip(header.upright_size) - 1
        return not ((points < -SLACK) | (points > last + SLACK)).any()

    def _require_units(self, placed: Placed, path: Path) -> None:
        for record, header in placed:
            if (self.unit(record, header) != 1).any() and not self._fits(record, header):
                width, height = self.size(header)
                what = (
                    "its calibration" if self.units == "calibrated" else "the size that it states"
                )
                raise ValueError(
                    f"{path} does not fit {record.name}, which is {width} × {height}, by {what}. "
                    "If its coordinates are that picture's pixels, give --units pixels"
                )
        reach = max(
            np.nanmax(np.abs(record.points) * self.unit(record, header)) / self.size(header).max()
            for record, header in placed
        )
        if reach < CORNER:
            raise ValueError(
                f"all the points of {path} lie in one corner, so they seem not to be pixels. Give "
                "--units shares if they run from 0 to 1, --pixels-per-unit N if they are lengths "
                "such as millimetres, or --units pixels"
            )


def moved(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def unit_sides(matrix: np.ndarray, aspect: float = 1.0) -> np.ndarray:
    """Return the lengths of the file's units of x and of y, in widths of an upright pixel."""
    return np.abs(matrix[:2, :2]).T @ (1, aspect)


def _to_upright(header: Header) -> np.ndarray:
    height, width = header.upright_size
    matrix = np.eye(3)[[1, 0, 2]] if header.orientation in ON_ITS_SIDE else np.eye(3)
    if header.orientation in (2, 3, 6, 7):
        matrix[0] = (0, 0, width - 1) - matrix[0]
    if header.orientation in (3, 4, 7, 8):
        matrix[1] = (0, 0, height - 1) - matrix[1]
    return matrix
