"""What tables and file names say of the items: their metadata, their labels and their pairs."""

import logging
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path, PurePosixPath
from unicodedata import normalize

import numpy as np
import pandas as pd

from liefit.io.names import FRAME, Names
from liefit.io.numbers import NO_ENTRY, parsed
from liefit.io.tables import INDEX_COLUMNS, LABEL_COLUMNS, read_table

log = logging.getLogger("liefit")


@dataclass(frozen=True)
class Metadata:
    table: pd.DataFrame
    classes: list[str]  # this and the rest are titles of its columns
    label: str | None
    group: str | None
    colour_by: str | None


def read_metadata(path: Path, items: list[str] | Names) -> dict[str, list[str]]:
    """Return each column but that of the file names, as text in the order of the `items`."""
    pictures = items if isinstance(items, Names) else Names(items)
    names = pictures.names
    table = read_table(path, pictures)
    key = table.name_column(pictures, list(table.cells))
    kept = [column for column in table.cells if column not in (key, *table.titled(*INDEX_COLUMNS))]
    titles = [table.titles[column] for column in kept]
    if not titles or len(set(titles)) < len(titles):
        raise ValueError(
            f"{path} needs columns beside the file names, each with a title of its own"
        )
    rows: dict[int, list[str]] = {}
    for line, name, *row in table.cells[[key, *kept]].itertuples(name=None):
        for index in pictures.one_file(name, f"{path}, line {line}"):
            if rows.setdefault(index, row) != row:
                raise ValueError(f"{path}, line {line}: {name!r} has two different rows")
    if missing := len(names) - len(rows):
        log.warning("%s has no row for %d of the %d items.", path.name, missing, len(names))
    ordered = [rows.get(index, [""] * len(kept)) for index in range(len(names))]
    return {title: [row[place] for row in ordered] for place, title in enumerate(titles)}


def label_of(columns: dict[str, list[str]], named: str | None, origin: object) -> str | None:
    """Choose the column of labels: the one named, a usual one, the only one, or one of text."""
    if named:
        return column_named(columns, named, origin)
    if usual := [title for label in LABEL_COLUMNS for title in columns if title.lower() == label]:
        return usual[0]
    if len(columns) == 1 or "column 2" in columns:
        return next(iter(columns))
    return next((title for title, cells in columns.items() if numbers_of(cells) is None), None)


def column_named(columns: dict[str, list[str]], title: str, origin: object) -> str:
    matches = [name for name in columns if name.casefold() == title.casefold()]
    if title not in columns and len(matches) != 1:
        raise ValueError(f"{origin} has no column {title!r}; it has {list(columns)[:50]}")
    return title if title in columns else matches[0]


def numbers_of(cells: list[str]) -> np.ndarray | None:
    """Return a column's numbers, with NaN for no entry; or None if it holds text."""
    numbers, words = parsed(cells)
    return None if words else numbers


def classes_of(cells: pd.Series) -> pd.Series:
    """Return a column as text, with NaN for no entry and one spelling for each class."""
    text = cells.astype(object).where(cells.notna(), "")
    text = text.map(lambda cell: normalize("NFC", " ".join(str(cell).split())))
    # "Yes" and "yes" are one class, but the genotypes "Aa" and "aa" are two.
    keys = text.map(lambda cell: cell if len(cell) == 2 and cell.lower() != "no" else cell.lower())
    usual = text.groupby(keys).transform(lambda spellings: spellings.mode()[0])
    if len(other := text[usual != text]):
        log.warning("Taking %r for %r, and so on.", other.iloc[0], usual[other.index[0]])
    return usual.where(~usual.str.lower().isin(NO_ENTRY)).astype(object)


def read_pairs(path: Path, names: list[str]) -> np.ndarray:
    """Return (n_pairs, 2) indices, from the columns `before` and `after` or from the only two."""
    pictures = Names(names)
    table = read_table(path, pictures, known=("before", "after"))
    columns = table.titled("before", "after") if table.has_header else list(table.cells)
    if len(columns) != 2:
        raise ValueError(
            f"{path} needs the columns 'before' and 'after', with names like {names[0]!r}"
        )
    pairs = [
        [pictures.one_picture(name, f"{path}, line {line}") for name in pair]
        for line, *pair in table.cells[columns].itertuples()
    ]
    return np.array(pairs, int)


def consecutive(names: list[str]) -> np.ndarray:
    """Pair each frame with the next of its file, and each image with the next of its folder."""
    runs = defaultdict(list)
    for index in sorted(range(len(names)), key=lambda index: _by_number(names[index])):
        name = names[index]
        run = FRAME.sub("", name) if FRAME.search(name) else str(PurePosixPath(name).parent)
        runs[run].append(index)
    return np.array([pair for run in runs.values() for pair in pairwise(run)], int).reshape(-1, 2)


def _by_number(name: str) -> list[str | int]:
    """Return a key by which 9 sorts before 10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
