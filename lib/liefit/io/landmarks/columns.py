"""Finds the columns of a table of landmarks by their titles, and writes such tables."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from io import StringIO

import numpy as np

from liefit.io.formats import SUFFIXES
from liefit.io.landmarks.records import Choices, in_order
from liefit.io.numbers import is_number
from liefit.io.tables import NAME_COLUMNS, Table, counts_rows
from liefit.io.writing import as_cell

PICTURE_COLUMNS = ("specimen", "picture", "photo", "img", "individual", "sample")
POINT_COLUMNS = ("point", "landmark", "lm", "keypoint", "bodypart", "node", "part")
SUMMARIES = ("total", "sum", "mean", "average", "sd", "min", "max")  # rows under a table
KNOWN_TITLES = ("x", "y", "x1", "y1", "scorer", *PICTURE_COLUMNS, *POINT_COLUMNS)
# The ways to title a coordinate, as in tip_x, tipX, x_tip and X1. A unit may follow.
UNIT = r"(\s*[(\[](?P<unit>.*)[)\]])?"
SPELLINGS = [
    re.compile(rf"(?P<point>.*?)([\W_]|(?<=\d)|(?<=[a-z])(?=[XYZ]))(?P<axis>[xyzXYZ]){UNIT}"),
    re.compile(rf"(?P<axis>[xyzXYZ])([\W_]|(?=\d))(?P<point>\w.*?){UNIT}"),
    re.compile(rf"(?P<axis>[xyzXYZ])(?P<point>){UNIT}"),
]


@dataclass(frozen=True)
class Pair:
    """The two columns of one point."""

    title: str
    x: int
    y: int
    unit: str = ""  # unless it is the pixel


def coordinate_pairs(table: Table) -> list[Pair]:
    """X2 goes with Y2, wherever that column is. With no titles, x and y follow the name in turn."""
    columns = list(table.cells)
    if not table.has_header:
        if len(columns) % 2 == 0:
            raise ValueError(f"{table.path} needs titles, or else a name and then x and y in turn")
        return [Pair(str(k + 1), x, x + 1) for k, x in enumerate(columns[1::2])]
    pairs: list[Pair] = []
    for spelling in SPELLINGS:
        taken = {column for pair in pairs for column in (pair.x, pair.y)}
        pairs += _pairs_spelled(table, spelling, [each for each in columns if each not in taken])
    taken = {column for pair in pairs for column in (pair.x, pair.y)}
    for column in set(columns) - taken:
        if re.fullmatch(r"[xy]_?\d+|.+_[xy]", table.titles[column], re.IGNORECASE):
            raise ValueError(f"{table.path} has the column {table.titles[column]}, but no partner")
    if not pairs or len(taken) == len(columns):
        raise ValueError(
            f"{table.path} needs a column of file names, and then x and y, or X1, Y1, X2…"
        )
    pairs.sort(key=lambda pair: pair.x)
    return [pairs[place] for place in in_order([pair.title for pair in pairs])]


def _pairs_spelled(table: Table, spelling: re.Pattern[str], columns: list[int]) -> list[Pair]:
    matches = {c: match for c in columns if (match := spelling.fullmatch(table.titles[c]))}
    # A point is spelled as its x is, so capitals count only where two points differ by them.
    of_xs = [match["point"] for match in matches.values() if match["axis"] in "xX"]
    spellings = {point.casefold(): point for point in of_xs} | {point: point for point in of_xs}
    by_point: dict[str, dict[str, list[int]]] = {}
    for column, match in matches.items():
        point = spellings.get(match["point"]) or spellings.get(
            match["point"].casefold(), match["point"]
        )
        by_point.setdefault(point, {}).setdefault(match["axis"].lower(), []).append(column)
    pairs = []
    for point, axes in by_point.items():
        xs, ys = axes.get("x", []), axes.get("y", [])
        if len(xs) > len(ys):  # R titles its row numbers X
            xs = [x for x in xs if not counts_rows(table.cells[x].tolist())]
        if xs and ys and len(xs + ys) > 2:
            raise ValueError(f"{table.path} has the coordinates of {point or 'a point'} twice")
        if xs and ys and any(table.cells[z].nunique() > 1 for z in axes.get("z", [])):
            raise ValueError(f"{table.path} has points in three dimensions; liefit works in two")
        for x, y in zip(xs, ys, strict=False):
            unit = matches[x]["unit"] or ""
            pairs.append(Pair(point.strip(), x, y, "" if unit.lower().startswith("p") else unit))
    return pairs


def name_column(table: Table, among: list[int], choices: Choices) -> int:
    """Return the column that names the pictures. Numbers name them only if nothing else does."""
    if choices.name_column:
        return column_titled(table, choices.name_column)
    cells = {column: table.cells[column].tolist() for column in among}
    of_files = [column for column in among if any(map(is_file_name, cells[column]))]
    among = of_files or [c for c in among if c not in titled_like(table, POINT_COLUMNS)] or among
    among = [column for column in among if not counts_rows(cells[column])] or among
    if pictures := choices.pictures:
        among = [column for column in among if any(map(pictures.find, set(cells[column])))] or among
    titled = [*titled_like(table, PICTURE_COLUMNS), *table.titled(*NAME_COLUMNS)]
    if chosen := [column for column in titled if column in among]:
        return chosen[0]
    among = [column for column in among if not all(map(is_number, cells[column]))] or among
    if any(cells[column] != cells[among[0]] for column in among) and (pictures or of_files):
        first, second = (table.titles[column] for column in among[:2])
        raise ValueError(
            f"in {table.path}, {first!r} or {second!r} may name the pictures; say which with "
            "--name-column"
        )
    return among[0]


def titled_like(table: Table, words: Sequence[str]) -> list[int]:
    """Return the columns with a title such as "landmark", "Landmarks" or "landmark_id"."""
    pattern = re.compile(rf"({'|'.join(words)})s?[\W_]*(id|name|no|number|nr)?", re.IGNORECASE)
    return [column for column in table.cells if pattern.fullmatch(table.titles[column])]


def column_titled(table: Table, title: str) -> int:
    if not (columns := table.titled(title.lower())):
        raise ValueError(f"{table.path} has no column {title!r}, but {', '.join(table.titles)}")
    return columns[0]


def without_summaries(table: Table) -> Table:
    """Drop the last rows if they are such as a spreadsheet's total, or ImageJ's summary."""
    cells = table.cells
    while len(cells) > 1:
        last = cells.iloc[-1]
        words = [cell.lower() for cell in last if cell and not is_number(cell)]
        if len(words) != 1 or words[0] not in SUMMARIES:
            break
        cells = cells.iloc[:-1]
    return replace(table, cells=cells)


def is_file_name(cell: str) -> bool:
    return cell.lower().endswith(tuple(SUFFIXES))


def row_counters(table: Table, among: Iterable[int]) -> list[int]:
    """Return the columns that only number the rows, and so are numbered again."""
    titled = table.titled("", "unnamed: 0", "index", "#", "x")
    return [
        column for column in among if column in titled and table.cells[column].iloc[0].isdigit()
    ]


def number_cells(values: np.ndarray, missing: str = "") -> list[str]:
    return [missing if np.isnan(value) else f"{value:.15g}" for value in values.tolist()]


def table_text(rows: Iterable[Sequence[str]], delimiter: str) -> str:
    writer = csv.writer(text := StringIO(), delimiter=delimiter, lineterminator="\n")
    writer.writerows(map(as_cell, row) for row in rows)
    return text.getvalue()
