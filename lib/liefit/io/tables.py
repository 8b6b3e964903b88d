"""CSV files: their cells, and those that hold an item a row."""

import csv
import re
from collections import Counter
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd

from liefit.io.writing import write_table

MAX_BYTES = 2**28
DELIMITERS = "\t;, "  # in order of preference: beside semicolons, commas are decimal
NAME_COLUMNS = ("file_name", "filename", "file", "path", "image", "name", "id")
LABEL_COLUMNS = ("label", "labels", "class")
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?")
INDEX_COLUMNS = ("", "unnamed: 0", "index", "#")
SUMMARIES = ("total", "totals", "grand total", "sum", "average")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}|[^,]*")  # any comma may part thousands
NUMBER = re.compile(r"[-+]?((\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)


def read_cells(path: Path) -> pd.DataFrame:
    """The cells as text, indexed by line, less empty rows and columns and any title."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is past the limit of {MAX_BYTES:,} bytes; save it as .npy")
    try:
        text = path.read_text(encoding="utf-8-sig")
        lines = re.sub(r'"[^"]*"', lambda cell: "0" * (len(cell[0]) > 2), text).splitlines()
        filled = [line.strip(" ") for line in lines if line.strip(DELIMITERS)]
        sniffer = csv.Sniffer()
        sniffer.preferred = list(DELIMITERS)
        # The last lines, without their quoted cells: a title or a name would mislead it.
        sample = "\n".join(filled[max(len(filled) // 2, len(filled) - 20) :])
        delimiter = sniffer.sniff(sample, DELIMITERS).delimiter
        text = re.sub(r" +$", "", text, flags=re.MULTILINE) if delimiter == " " else text
        reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
        numbered = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except csv.Error as error:
        raise ValueError(
            f"cannot tell the columns of {path}: it needs two or more, with the same number of "
            "commas, semicolons or tabs in every row"
        ) from error
    rows = {line: row for line, row in numbered if any(row)}
    width = Counter(len(row) for row in reversed(rows.values())).most_common(1)[0][0]
    for line, row in list(rows.items())[:-1]:
        cells = [cell for cell in row if cell]
        alone = len(cells) == 1 and (len(row) == 1 or cells[0] == str(len(rows) - 2))
        if not alone and (NUMBER.fullmatch(cells[0]) or (len(cells) > 1 and len(row) >= width - 1)):
            break
        del rows[line]
    first, *_, last = [*rows.values()] * 2
    if len(first) == len(last) - 1 and last[-1] and not NUMBER.fullmatch(first[0]):
        first.insert(0, "")  # R gives the column of row names no title
    cells = pd.DataFrame(rows.values(), index=list(rows), dtype=object).fillna("")
    cells.attrs["delimiter"] = delimiter
    return cells.loc[:, (cells != "").any()]


def read_items(
    path: Path, label_column: str | None = None
) -> tuple[np.ndarray, pd.DataFrame, tuple[str, ...] | None]:
    """The numbers; each row's `name`, `label` and other text; and the titles of the numbers."""
    cells = read_cells(path)
    named = label_column or ""
    titled = len(cells) > 1 and _is_header(list(cells.iloc[0]), list(cells.iloc[1]), named)
    titles = cells.iloc[0] if titled else pd.Series("", cells.columns)
    cells = cells.iloc[int(titled) :]
    label = {"first": cells.columns[0], "last": cells.columns[-1]}.get(named)
    label = next((c for c in cells if titles[c] and titles[c] == named), label)
    if named and label is None:
        raise ValueError(f"{path} has no column {named!r}; with no header, say 'first' or 'last'")
    about = {}
    for column in list(cells):
        title = titles[column].lower()
        first = column == titles.index[0]
        if column == label or (title in LABEL_COLUMNS and not named):
            role = "label"
        elif title in NAME_COLUMNS:
            role = "name"
        elif first and (
            title in INDEX_COLUMNS if titled else len(cells) > 4 and _counts(list(cells[column]))
        ):
            role = "index"
        elif any(map(NUMBER.fullmatch, cells[column])):
            continue
        else:
            role = titles[column] or ("name" if cells[column].is_unique else "label")
        key = (titles[column] or f"column {column + 1}") if role in about else role
        about[key] = cells.pop(column)
    numbers = _numbers(cells, path)
    table = pd.DataFrame(about, cells.index)
    table.attrs["numbers"] = list(cells)  # their columns in the file
    if _ends_in_summary(table, numbers):
        raise ValueError(f"{path}, line {cells.index[-1]}: this row is a summary; delete it")
    return numbers, table, tuple(titles[cells.columns]) if titled else None


def write_items(
    source: Path, lines: pd.Index, columns: list[int], rows: np.ndarray, path: Path
) -> None:
    """The table `source`, with other numbers in those places. Whole pixels stay whole."""
    cells = read_cells(source)
    old = cells.loc[lines, columns].to_numpy().ravel()
    pixels = len(columns) >= 64 and rows.max() > 2 and all(map(str.isdigit, old))
    text = (rows.round().astype(int) if pixels else rows).astype(str)
    cells.loc[lines, columns] = np.char.replace(text, ".", ",") if "," in "".join(old) else text
    write_table(cells, path, titled=False, sep=cells.attrs["delimiter"])


def _is_header(first: list[str], second: list[str], label_column: str) -> bool:
    """A known title, a word above a number, or the numbers by which pandas names columns."""
    known = {*NAME_COLUMNS, *LABEL_COLUMNS, label_column.lower()} - {"", "first", "last"}
    for above, below in zip(map(str.lower, first), second, strict=True):
        word = above not in MISSING and not NUMBER.fullmatch(above)
        if (above in known and above != below.lower()) or (word and NUMBER.fullmatch(below)):
            return True
    numbered = [cell for cell in first if NUMBER.fullmatch(cell)]
    return len(numbered) > 1 and numbered[0] == "0" and _counts(numbered)


def _ends_in_summary(about: pd.DataFrame, numbers: np.ndarray) -> bool:
    """By its word. As a label that may be a class, and then its numbers must say so too."""
    worded = about.columns[about.iloc[-1].astype(str).str.lower().isin(SUMMARIES)]
    if worded.empty or len(numbers) < 2:
        return False
    totals = (numbers[:-1].sum(axis=0), numbers[:-1].mean(axis=0))
    adds_up = any(np.allclose(numbers[-1], total, rtol=0.01, atol=0.005) for total in totals)
    return adds_up or bool({"name", "index"} & set(worded))


def _counts(cells: list[str]) -> bool:
    return any(cells == [str(i + start) for i in range(len(cells))] for start in (0, 1))


def _numbers(cells: pd.DataFrame, path: Path) -> np.ndarray:
    numbers = np.empty(cells.shape)
    marks = set()
    for index, (line, row) in enumerate(zip(cells.index, cells.to_numpy(), strict=True)):
        text = "\0".join(row)
        marks |= {mark for mark in ".," if mark in text}
        if len(marks) > 1:
            raise ValueError(f"{path}, line {line}: the numbers mix decimal points and commas")
        try:
            numbers[index] = text.replace(",", ".").split("\0")
        except ValueError as error:
            raise ValueError(
                f"{path}, line {line}: a cell is empty or is not a number ({error}). If "
                "that column has the labels, title it 'label'"
            ) from error
    if marks == {","} and all(map(GROUPED.fullmatch, cells.to_numpy().flat)):
        raise ValueError(
            f"{path}: the commas may be decimal or part thousands; write plain numbers"
        )
    return numbers
