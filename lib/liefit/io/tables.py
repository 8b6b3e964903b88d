"""The one reader of CSV files. It finds their cells, their header and their column of names."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd

from liefit.io.formats import SUFFIXES
from liefit.io.names import Names
from liefit.io.numbers import NO_NUMBER, is_number, marks_shown, parsed

MAX_BYTES = 2**28
NAME_COLUMNS = ("file_name", "filename", "file", "path", "image", "name", "id")
LABEL_COLUMNS = ("label", "labels", "class")
INDEX_COLUMNS = ("", "unnamed: 0", "index", "#")
SAMPLED_ROWS = 100
SAMPLED_CHARACTERS = 2**22


@dataclass(frozen=True)
class Table:
    path: Path
    cells: pd.DataFrame  # text; the rows are numbered by their lines, and the columns from 0
    titles: list[str]  # "column 1" and so on, where the file has no header
    has_header: bool
    delimiter: str

    def titled(self, *titles: str) -> list[int]:
        """Return the columns that have one of these titles, in capitals or not."""
        lower = [title.lower() for title in self.titles]
        return [column for title in titles for column in self.cells if lower[column] == title]

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """Return these columns as (n_rows, n_columns) numbers, with NaN for no entry."""
        nearby = marks_shown(set(self.cells.head(SAMPLED_ROWS)[columns].to_numpy().flat))
        numbers = np.empty((len(self.cells), len(columns)))
        for place, column in enumerate(columns):
            cells, title = self.cells[column], self.titles[column]
            try:
                numbers[:, place], words = parsed(cells.tolist(), nearby)
            except ValueError as error:
                raise ValueError(f"{self.path}, under {title!r}: {error}") from None
            if words:
                line = (cells == words[0]).idxmax()
                raise ValueError(
                    f"{self.path}, line {line}: {words[0]!r} under {title!r} is not a number"
                )
        return numbers

    def name_column(self, pictures: Names, among: Sequence[int]) -> int:
        """Return the column that names the most pictures."""
        # Row numbers can pass for names without a suffix, so those count only if nothing else does.
        for by_stem in (False, True):
            hits = {}
            for column in among:
                cells = self.cells[column].unique()
                if count := sum(bool(pictures.find(cell, by_stem)) for cell in cells):
                    hits[column] = count
            if not hits:
                continue
            if titled := [column for column in self.titled(*NAME_COLUMNS) if column in hits]:
                return titled[0]
            best = [column for column in hits if hits[column] == max(hits.values())]
            best = [column for column in best if column not in self.titled(*INDEX_COLUMNS)] or best
            if len(best) > 1 and not self.cells[best[0]].equals(self.cells[best[1]]):
                raise ValueError(
                    f"two columns of {self.path} could name the files; title one 'file_name'"
                )
            return best[0]
        likeliest = [*self.titled(*NAME_COLUMNS), *among][0]
        raise ValueError(
            f"{self.path} names {self.cells[likeliest].iloc[0]!r}, which is no picture; it needs "
            f"a column of file names, like {pictures.names[0]!r}"
        )


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text; in Excel, save it as 'CSV UTF-8'") from error


def read_table(path: Path, pictures: Names | None = None, known: Sequence[str] = ()) -> Table:
    """Read a table without its empty rows and columns, and without any caption above it.

    The `pictures` that its rows name, and any titles that are `known`, help to find its header.
    """
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is past the limit of {MAX_BYTES:,} bytes; save it as .npy")
    rows, delimiter = _split(path)
    _drop_captions(rows, pictures)
    first, *_, last = [*rows.values()] * 2
    if len(first) == len(last) - 1 and last[-1] and not _is_entry(first[0], pictures):
        first.insert(0, "")  # R gives its column of row names no title
    cells = pd.DataFrame(rows.values(), index=list(rows), dtype=object).fillna("")
    cells = cells.loc[:, (cells != "").any()]
    cells.columns = range(cells.shape[1])
    has_header = _starts_with_header(cells.head(SAMPLED_ROWS), pictures, known)
    titles = list(cells.iloc[0]) if has_header else [f"column {column + 1}" for column in cells]
    cells = cells.iloc[1:] if has_header else cells
    if cells.empty:
        raise ValueError(f"{path} has titles, but no rows under them")
    return Table(path, cells, titles, has_header, delimiter)


def counts_rows(cells: Sequence[str]) -> bool:
    """Tell whether the cells count up from 0 or from 1."""
    return any(list(cells) == [str(start + i) for i in range(len(cells))] for start in (0, 1))


def _split(path: Path) -> tuple[dict[int, list[str]], str]:
    """Return the rows by their lines, and the delimiter. pandas would hide each row's length."""
    text = read_text(path)
    delimiter = _delimiter(text)
    if delimiter == " ":
        text = re.sub(r" +$", "", text, flags=re.MULTILINE)
    # The blank line that is added is the last row, unless an open quote has swallowed it.
    reader = csv.reader(StringIO(text + "\n\n"), delimiter=delimiter, skipinitialspace=True)
    rows = {}
    with suppress(csv.Error):  # its limit on a cell's length
        for row in reader:
            rows[reader.line_num] = [cell.strip() for cell in row]
    if rows.pop(reader.line_num, None) != []:
        raise ValueError(f"{path}, line {max(rows, default=0) + 1}: a quote is never closed")
    rows = {line: row for line, row in rows.items() if any(row)}
    if max(map(len, rows.values()), default=0) < 2:
        raise ValueError(
            f"cannot tell the columns of {path}: it needs two or more, with commas, semicolons or "
            "tabs between them"
        )
    return rows, delimiter


def _delimiter(text: str) -> str:
    """Choose the mark of which most lines have the same number. Beside ";", commas are decimal."""
    unquoted = re.sub(r'"[^"]*"', "_", text[:SAMPLED_CHARACTERS])
    lines = [line for line in unquoted.splitlines() if line.strip("\t;, ")]
    lines = lines[len(lines) // 2 :]  # a caption would mislead
    agreeing = {}
    for mark in "\t;,":
        counts = Counter(line.count(mark) for line in lines if mark in line)
        if 2 * counts.total() >= len(lines) > 0:
            agreeing[mark] = max(counts.values())
    return max(agreeing, key=agreeing.__getitem__, default=" ")


def _drop_captions(rows: dict[int, list[str]], pictures: Names | None) -> None:
    """Delete the lines above the table, such as its name, a count or a row of headings."""
    lines = list(rows)
    width = Counter(len(rows[line]) for line in reversed(lines)).most_common(1)[0][0]
    for place, line in enumerate(lines[:-1]):
        row, below = rows[line], rows[lines[place + 1]]
        is_short = len(row) < width - 1 or not any(row[1:])
        has_entry = any(_is_entry(cell, pictures) for cell in row)
        above_entries = any(_is_entry(cell, pictures) for cell in below)
        above_titles = not above_entries and any(cell.lower() in NAME_COLUMNS for cell in below)
        is_caption = (is_short or above_titles) and not has_entry
        is_count = is_short and is_number(row[0]) and not above_entries
        if not (is_caption or is_count):
            return
        del rows[line]


def _starts_with_header(cells: pd.DataFrame, pictures: Names | None, known: Sequence[str]) -> bool:
    """A header has a usual title, a word above entries, or the numbers that pandas gives."""
    first = list(cells.iloc[0])
    if len(cells) == 1:
        return not any(_is_entry(cell, pictures) for cell in first)
    usual = {*NAME_COLUMNS, *LABEL_COLUMNS, *map(str.lower, known)}
    pairs = list(zip(first, cells.iloc[1], strict=True))
    if any(above.lower() in usual and above != below for above, below in pairs):
        return True
    if pictures and any(_names_file(cell, pictures) and not is_number(cell) for cell in first):
        return False
    for column, (above, below) in enumerate(pairs):
        is_word = not (is_number(above) or NO_NUMBER.fullmatch(above))
        if is_word and (is_number(below) or (pictures and any(map(pictures.find, cells[column])))):
            return True
    numbers = list(filter(is_number, first))
    is_numbered = len(numbers) > 1 and numbers[0] == "0" and counts_rows(numbers)
    return is_numbered and not (pictures and pictures.find("0"))


def _is_entry(cell: str, pictures: Names | None) -> bool:
    return is_number(cell) or (pictures is not None and _names_file(cell, pictures))


def _names_file(cell: str, pictures: Names) -> bool:
    return bool(pictures.find(cell)) or cell.lower().endswith(tuple(SUFFIXES))
