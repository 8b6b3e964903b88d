"""CSV files: of items, one a row, and of labels for image files."""

import csv
import re
from collections import Counter
from io import StringIO
from pathlib import Path, PurePosixPath
from unicodedata import normalize

import numpy as np
import pandas as pd

MAX_BYTES = 2**28
DELIMITERS = "\t;, "  # in order of preference: beside semicolons, commas are decimal
NAME_COLUMNS = ("file_name", "filename", "file", "path", "image", "name", "id")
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
        if NUMBER.fullmatch(cells[0]) or (len(cells) > 1 and len(row) >= width - 1):
            break
        del rows[line]
    cells = pd.DataFrame(rows.values(), index=list(rows), dtype=object).fillna("")
    return cells.loc[:, (cells != "").any()]


def read_items(path: Path) -> tuple[np.ndarray, pd.DataFrame, tuple[str, ...] | None]:
    """The numbers; the `name` and `label` of each row, where given; and the columns' names."""
    cells = read_cells(path)
    header = None
    if len(cells) > 1 and _is_header(list(cells.iloc[0]), list(cells.iloc[1])):
        header = cells.iloc[0]
        cells = cells.iloc[1:]
    roles = {}
    for column in cells:
        title = None if header is None else header[column].lower()
        if title in ("label", "labels"):
            roles[column] = "label"
        elif title in NAME_COLUMNS:
            roles[column] = "name"
        elif column == cells.columns[0] and (
            title in INDEX_COLUMNS
            or (title is None and len(cells) > 4 and _counts(list(cells[column])))
        ):
            roles[column] = "index"
        elif title is None and not any(map(NUMBER.fullmatch, cells[column])):
            roles[column] = "name" if cells[column].is_unique else "label"
    about = pd.DataFrame({role: cells[column] for column, role in roles.items()}, cells.index)
    if about.iloc[-1].astype(str).str.lower().isin(SUMMARIES).any():
        raise ValueError(f"{path}, line {cells.index[-1]}: this row is a summary; delete it")
    cells = cells.drop(columns=list(roles))
    columns = None if header is None else tuple(header[cells.columns])
    return _numbers(cells, path), about, columns


def _is_header(first: list[str], second: list[str]) -> bool:
    pairs = zip(first, second, strict=True)
    worded = any(a and not NUMBER.fullmatch(a) and NUMBER.fullmatch(b) for a, b in pairs)
    numbered = [cell for cell in first if NUMBER.fullmatch(cell)]  # as pandas names columns
    return worded or (len(numbered) > 1 and numbered[0] == "0" and _counts(numbered))


def _counts(cells: list[str]) -> bool:
    return any(cells == [str(i + start) for i in range(len(cells))] for start in (0, 1))


def _numbers(cells: pd.DataFrame, path: Path) -> np.ndarray:
    numbers = np.empty(cells.shape, np.float32)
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
                f"{path}, line {line}: a cell is empty or is not a number ({error}). Only the "
                "columns 'label' and 'name' may hold text."
            ) from error
    if marks == {","} and all(map(GROUPED.fullmatch, cells.to_numpy().flat)):
        raise ValueError(
            f"{path}: the commas may be decimal or part thousands; write plain numbers"
        )
    return numbers


def read_labels(path: Path, names: list[str]) -> list[str]:
    """Each file's entry in the column `label`, or else in the first that is not the key."""
    cells = read_cells(path)
    spellings = [(name, PurePosixPath(name).name, PurePosixPath(name).stem) for name in names]
    known = {spelling for own in spellings for spelling in own}
    keys = cells.map(lambda cell: normalize("NFC", cell).replace("\\", "/").removeprefix("./"))
    titles = cells.iloc[0].str.lower()
    hits = keys.isin(known).sum()
    key = (hits + 0.5 * titles.isin(NAME_COLUMNS)).idxmax()
    others = [column for column in cells if column != key and titles[column] not in INDEX_COLUMNS]
    if not hits[key] or not others:
        raise ValueError(
            f"{path} needs a column of file names, like {names[0]!r}, and one of labels"
        )
    column = next((column for column in others if titles[column] == "label"), others[0])
    entries = pd.DataFrame({"key": keys[key], "label": cells[column]}).drop_duplicates()
    if len(repeated := entries.key[entries.key.duplicated() & entries.key.isin(known)]):
        raise ValueError(f"{path} gives {repeated.iloc[0]!r} two different labels")
    labels = dict(zip(entries.key, entries.label, strict=True))
    return [next((labels[s] for s in own if s in labels), "") for own in spellings]
