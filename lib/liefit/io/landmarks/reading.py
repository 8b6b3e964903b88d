"""Reads a landmark file of any format, and lays its points on the pictures."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from liefit.io.annotations import CLICKED, MISSING, PROPOSED, Annotations
from liefit.io.collection import Collection
from liefit.io.dataset import Header
from liefit.io.landmarks import coco, columns, deeplabcut, imagej, labelme, long, tps, wide
from liefit.io.landmarks.conventions import Convention, moved, unit_sides
from liefit.io.landmarks.records import Choices, Contents, Record
from liefit.io.landmarks.side import SideTable
from liefit.io.landmarks.signature import are_signed
from liefit.io.names import Names
from liefit.io.tables import MAX_BYTES, read_table, read_text

FORMATS: dict[str, Any] = {
    "tps": tps,
    "long": long,
    "wide": wide,
    "imagej": imagej,
    "deeplabcut": deeplabcut,
    "coco": coco,
    "labelme": labelme,
}
MOST_POINTS = 5000  # of one picture


@dataclass(frozen=True)
class Source:
    """The `layout` of annotations that come from a file."""

    path: Path
    format: str
    convention: Convention
    contents: Contents
    titles: list[str]  # of the file's points, as the annotations had them at first
    records: dict[int, Record]  # by the annotations' row, in the file's order


class LandmarkFile:
    """A file's records. `data` has a row for each, in the file's own coordinates."""

    def __init__(
        self, path: Path, names: Sequence[str], options: dict[str, Any], near: Iterable[Path] = ()
    ) -> None:
        """The pictures' `names` help to read a table. The side table may also lie `near`."""
        self.path = path
        self.options = options
        chosen = {key: options.get(key) for key in ("name_column", "point_column", "category")}
        self.format, self.contents = _parsed(
            path, Choices(Names(list(names)) if names else None, **chosen)
        )
        if len(self.contents.titles) > MOST_POINTS:
            raise ValueError(f"{path} is past the limit of {MOST_POINTS:,} points a picture")
        for record in self.contents.records if names and self.format == "tps" else ():
            record.points[(record.points < 0).any(axis=1)] = np.nan  # as geomorph reads it
        self.data = _as_annotations(self.contents, bool(names))
        self.side = SideTable.find(path, [path.parent, *near], self.data, self.contents.has_titles)
        if self.side:
            self.data = self.side.restored(with_scales=self.format != "tps")

    def add(self, records: list[Record]) -> None:
        """Add clicks that lie elsewhere, which count as the earliest."""
        more = _as_annotations(replace(self.contents, records=records), True)
        self.contents.records += records
        count = len(self.data.names)
        parts: dict[str, Any] = {
            part: np.concatenate([getattr(self.data, part), getattr(more, part)])
            for part in Annotations.PARTS
        }
        earliest = [*range(count, count + len(records)), *self.data.earliest]
        self.data = replace(
            self.data, names=self.data.names + more.names, earliest=earliest, **parts
        )

    def on(self, pictures: Collection | None) -> Annotations:
        """Return a row for each picture, and then for each record that is of none of them."""
        names = list(pictures.names) if pictures else []
        owners = self._owners(names)
        records = {row: self.contents.records[own] for row, own in owners.items()}
        headers = {row: pictures.headers[row] for row in owners if pictures and row < len(pictures)}
        placed = [
            (replace(records[row], points=self.data.points[owners[row]]), headers[row])
            for row in headers
        ]
        convention = self._convention(placed)
        names += [self.data.names[own] for row, own in owners.items() if row >= len(names)]
        data = Annotations.empty(names, self.data.titles)
        for part in Annotations.PARTS:
            getattr(data, part)[list(owners)] = getattr(self.data, part)[list(owners.values())]
        if pictures:
            data.aspects[: len(pictures)] = [header.aspect for header in pictures.headers]
        for row, record in records.items():
            matrix = convention.matrix(record, headers.get(row) or stated_header(record))
            data.points[row] = moved(matrix, data.points[row])
            if row not in headers:
                data.aspects[row] *= abs(matrix[0, 0] / matrix[1, 1])
            data.scales[row] /= unit_sides(matrix, data.aspects[row])[0]
        rows = {own: row for row, own in owners.items()}
        data.earliest = [rows[own] for own in self.data.earliest if own in rows]
        data.curves = self.data.curves
        data.layout = Source(
            self.path, self.format, convention, self.contents, data.titles, records
        )
        return data

    def _owners(self, names: list[str]) -> dict[int, int]:
        """Return the record of each row that has one."""
        pictures = Names(names)
        has_points = (self.data.states != MISSING).any(axis=1)
        if names and self.data.names[:2] == ["0", "1"] and not pictures.find("0"):
            raise ValueError(f"{self.path} only counts its records from 0; name their pictures")
        owners: dict[int, int] = {}
        others = len(names)
        for own, name in enumerate(self.data.names):
            matches = (
                pictures.one_file(name, str(self.path)) if has_points[own] else pictures.find(name)
            )
            if len(matches) != 1:
                owners[others] = own
                others += 1
            elif matches[0] not in owners or not has_points[owners[matches[0]]]:
                owners[matches[0]] = own
            elif has_points[own]:
                raise ValueError(f"{self.path} has two sets of points for {name}; keep one")
        return owners

    def _convention(self, placed: list[tuple[Record, Header]]) -> Convention:
        """The user's flags come first, then what liefit noted, and then the format's own."""
        noted = self.side.convention if self.side else None
        convention = with_flags(noted or FORMATS[self.format].CONVENTION, self.format, self.options)
        units_given = bool(noted or "units" in self.options)
        if placed and self.contents.unit and not units_given:
            raise ValueError(
                f"the coordinates of {self.path} are in {self.contents.unit}; give "
                "--pixels-per-unit N, or --units stated to follow the pictures' calibration"
            )
        if not placed:  # with no pictures, a stated size still tells shares from pixels
            stated = [(own, stated_header(own)) for own in self.contents.records]
            placed = [(record, header) for record, header in stated if header]
        return convention.settled(placed, self.path, units_given)


def read_landmarks(path: Path, pictures: Collection | None = None, **options: Any) -> Annotations:
    """Read a file. The `options` are the fields of `Convention` and `Choices`.

    A record that is of none of the `pictures` keeps the file's units, with y running down.
    """
    return LandmarkFile(path, pictures.names if pictures else [], options).on(pictures)


def with_flags(convention: Convention, format: str, options: dict[str, Any]) -> Convention:
    given = {own.name: options[own.name] for own in fields(Convention) if own.name in options}
    if given.get("units") == "stated" and format not in ("coco", "labelme"):
        given["units"] = "calibrated"
    return replace(convention, **given)


def stated_header(record: Record) -> Header | None:
    return Header(record.size[1], record.size[0], 1) if record.size else None


def _parsed(path: Path, choices: Choices) -> tuple[str, Contents]:
    """Tell the format by what the file holds, whatever its suffix."""
    if path.is_dir():
        return _from_json(path, sorted(path.rglob("[!.]*.json")), choices)
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is past the limit of {MAX_BYTES:,} bytes")
    text = path.read_text("utf-8-sig", "surrogateescape")
    if text.lstrip().startswith("{") or path.suffix.lower() == ".json":
        return _from_json(path, [path], choices)
    if tps.START.search(text):
        return "tps", tps.read(path, text)
    table = columns.without_summaries(read_table(path, choices.pictures, columns.KNOWN_TITLES))
    if deeplabcut.is_deeplabcut(table):
        return "deeplabcut", deeplabcut.read(table, choices)
    if imagej.is_results(table) and not choices.name_column:
        return "imagej", imagej.read(table, choices)
    pairs = columns.coordinate_pairs(table)
    if len(pairs) == 1 and (not table.has_header or long.is_long(table, pairs[0])):
        return "long", replace(long.read(table, pairs[0], choices), unit=pairs[0].unit)
    return "wide", replace(wide.read(table, pairs, choices), unit=pairs[0].unit)


def _from_json(path: Path, paths: list[Path], choices: Choices) -> tuple[str, Contents]:
    try:
        files = {each: json.loads(read_text(each)) for each in paths}
        if path.is_file() and "shapes" not in files[path]:
            return "coco", coco.read(path, files[path], choices)
        if not (files := {each: file for each, file in files.items() if "shapes" in file}):
            raise ValueError(f"{path} holds no files of labelme's")
        return "labelme", labelme.read(files)
    except (LookupError, TypeError, AttributeError, json.JSONDecodeError) as error:
        raise ValueError(f"{path} holds neither COCO keypoints nor labelme's: {error!r}") from error


def _as_annotations(contents: Contents, in_pictures: bool) -> Annotations:
    data = Annotations.empty([record.name for record in contents.records], contents.titles)
    for row, record in enumerate(contents.records):
        data.points[row], data.scales[row] = record.points, record.scale
    data.points[_stand_for_missing(data.points, in_pictures)] = np.nan
    data.states[~np.isnan(data.points[..., 0])] = CLICKED
    data.states[are_signed(data.points)] = PROPOSED
    data.earliest = np.flatnonzero(data.by_person.any(axis=1)).tolist()
    data.curves = contents.curves
    return data


def _stand_for_missing(points: np.ndarray, in_pictures: bool) -> np.ndarray:
    """Tools write a missing point as (0, 0), (-1, -1) or (-999, -999).

    Shapes that are superimposed already may have a landmark that is (0, 0) in every one.
    """
    x, y = np.moveaxis(points, 2, 0)
    is_negative = (x <= -1) & ((x == y) | (in_pictures & (y <= -1)))
    is_zero = (x == 0) & (y == 0)
    if not in_pictures:
        is_zero &= ~is_zero.all(axis=0) | is_zero.all(axis=1, keepdims=True)
    return is_negative | is_zero | ~np.isfinite(points).all(axis=2)
