"""tpsDig's TPS. Its y runs up, and the points of its curves follow the landmarks."""

import re
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath

import numpy as np

from liefit.io.landmarks.conventions import SLACK, Convention
from liefit.io.landmarks.records import BESIDE_ZERO, Contents, Record, no_points
from liefit.io.numbers import marks_shown, parsed

CONVENTION = Convention(y_up=True)
START = re.compile(r"^\s*LM3?\s*=", re.IGNORECASE | re.MULTILINE)
NOT_UTF8 = re.compile("[\udc80-\udcff]")
AFTER_OUTLINES = ("IMAGE", "ID", "SCALE", "COMMENT", "VARIABLES", "CURVES")


@dataclass
class Specimen:
    """The lines of one record."""

    line: int
    counts: list[int] = field(default_factory=list)  # of the landmarks, and of each curve's points
    rows: list[list[str]] = field(default_factory=list)
    outlines: list[str] = field(
        default_factory=list
    )  # which are no landmarks, and stay as they are
    values: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        name = self.values.get("IMAGE") or self.values.get("ID") or f"line {self.line}"
        if NOT_UTF8.search(name):  # tpsDig writes in the code page of Windows
            return name.encode("utf-8", "surrogateescape").decode("cp1252", "replace")
        return name


def read(path: Path, text: str) -> Contents:
    specimens = _specimens(path, text)
    marks = marks_shown({cell for own in specimens[:100] for row in own.rows for cell in row})
    digitised = [specimen for specimen in specimens if specimen.rows]
    fullest = max(digitised, key=lambda specimen: len(specimen.counts), default=specimens[0])
    records = []
    for specimen in specimens:
        where = f"{path}, line {specimen.line}"
        points = no_points(sum(fullest.counts))
        points[: len(specimen.rows)] = _points(specimen, fullest, marks, where)
        records.append(Record(specimen.name, points, _scale(specimen, where), extras=specimen))
    return Contents.numbered(records, path, curves=tuple(filter(None, fullest.counts[1:])))


def _specimens(path: Path, text: str) -> list[Specimen]:
    specimens: list[Specimen] = []
    in_outlines = False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        key, is_keyed, value = (part.strip() for part in line.partition("="))
        key = key.upper()
        if key == "LM3":
            raise ValueError(f"{path} has landmarks in three dimensions, and liefit works in two")
        if key == "LM":
            specimens.append(Specimen(number))
        if not line or not specimens:
            continue
        specimen = specimens[-1]
        in_outlines = key == "OUTLINES" or (in_outlines and key not in ("LM", *AFTER_OUTLINES))
        if in_outlines:
            specimen.outlines.append(line)
        elif key in ("LM", "POINTS"):
            if not value.isdecimal():
                raise ValueError(f"{path}, line {number}: {line!r} is not a count of points")
            specimen.counts.append(int(value))
        elif key in ("IMAGE", "ID", "SCALE"):
            specimen.values[key] = value
        elif is_keyed and key != "CURVES":
            specimen.notes.append(line)
        elif not is_keyed:
            specimen.rows.append(line.split())
    return specimens


def _points(specimen: Specimen, fullest: Specimen, marks: set[str], where: str) -> np.ndarray:
    counts, rows = specimen.counts, specimen.rows
    if len(rows) != sum(counts) or any(len(row) != 2 for row in rows):
        raise ValueError(f"{where}: {specimen.name} lacks the x and y that its LM= counts")
    if rows and counts != fullest.counts[: len(counts)]:
        own, other = (" + ".join(map(str, each.counts)) for each in (specimen, fullest))
        raise ValueError(
            f"{where}: {specimen.name} has {own} points, and {fullest.name} has {other}. Write a "
            "missing landmark as -1 -1, and resample a curve to the same count in every record"
        )
    # With spaces between the coordinates, a comma that nothing else explains is a decimal one.
    cells = [cell if marks else cell.replace(",", ".") for row in rows for cell in row]
    numbers, words = parsed(cells, marks)
    if words:
        raise ValueError(f"{where}: the coordinate {words[0]!r} is not a number")
    return numbers.reshape(-1, 2)


def _scale(specimen: Specimen, where: str) -> float:
    (scale,), words = parsed([specimen.values.get("SCALE", "").replace(",", ".")])
    if words or scale < 0:
        raise ValueError(f"{where}: SCALE={specimen.values['SCALE']} is not a positive number")
    return scale or np.nan


def text(contents: Contents) -> str:
    counts = [len(contents.titles) - sum(contents.curves), *contents.curves]
    lines = []
    for record, own_id in zip(contents.records, _ids(contents.records), strict=True):
        specimen = record.extras or Specimen(0)
        # Its readers take any negative coordinate for a missing point.
        for k in np.flatnonzero((record.points < -SLACK).any(axis=1)):
            raise ValueError(
                f"point {k + 1} of {record.name} lies outside it, which TPS cannot hold"
            )
        points = np.nan_to_num(record.points.clip(0), nan=-1)
        points[(points == 0).all(axis=1), 1] = BESIDE_ZERO
        landmarks, *curves = np.split(points, np.cumsum(counts)[:-1])
        lines += [f"LM={len(landmarks)}", *_rows(landmarks)]
        if curves:
            lines.append(f"CURVES={len(curves)}")
        for curve in curves:
            lines += [f"POINTS={len(curve)}", *_rows(curve)]
        lines += specimen.outlines
        lines += [f"IMAGE={specimen.values.get('IMAGE') or record.name}", f"ID={own_id}"]
        if not np.isnan(record.scale):
            lines.append(f"SCALE={np.format_float_positional(record.scale, 12, trim='0')}")
        lines += specimen.notes
    return "\n".join(lines) + "\n"


def _rows(points: np.ndarray) -> list[str]:
    return [" ".join(f"{value:.9f}".removesuffix("0000") for value in xy) for xy in points.tolist()]


def _ids(records: list[Record]) -> list[str]:
    """Keep each record's ID. New ones count on if the others do, and are else the files' names."""
    ids = [record.extras.values.get("ID", "") if record.extras else "" for record in records]
    stems = [str(PurePosixPath(record.name).with_suffix("")) for record in records]
    given = {own: stem for own, stem in zip(ids, stems, strict=True) if own}
    if given and all(own.isdecimal() and own != stem for own, stem in given.items()):
        unused = count(max(map(int, given)) + 1)
        return [own or str(next(unused)) for own in ids]
    return [own or stem for own, stem in zip(ids, stems, strict=True)]
