"""Tables that hold one item a row: a vector of measurements, or the pixels of a small image."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from liefit.backend.streaming import spaced
from liefit.io.metadata import label_of
from liefit.io.numbers import is_number, marks_shown
from liefit.io.tables import (
    INDEX_COLUMNS,
    LABEL_COLUMNS,
    NAME_COLUMNS,
    Table,
    counts_rows,
    read_table,
)
from liefit.io.writing import write_table

MOST_CLASSES = 100
SUMMARIES = ("total", "totals", "grand total", "sum", "average")


@dataclass(frozen=True)
class Rows:
    table: Table
    columns: list[int]  # that hold the values
    values: np.ndarray
    names: list[str] | None
    labels: list[str] | None
    metadata: dict[str, list[str]]

    @property
    def titles(self) -> tuple[str, ...] | None:
        titles = tuple(self.table.titles[column] for column in self.columns)
        return titles if self.table.has_header else None

    def write(self, values: np.ndarray, path: Path) -> None:
        """Write the table again with other values. Whole pixels stay whole."""
        cells = self.table.cells.copy()
        old = set(cells[self.columns].to_numpy().flat)
        are_pixels = len(self.columns) >= 64 and values.max() > 2 and all(map(str.isdigit, old))
        text = (values.round().astype(int) if are_pixels else values).astype(str)
        cells[self.columns] = np.char.replace(text, ".", ",") if marks_shown(old) == {","} else text
        cells.columns = self.table.titles
        write_table(cells, path, titled=self.table.has_header, sep=self.table.delimiter)


def read_rows(path: Path, image_shape: tuple[int, ...] | None, label_column: str | None) -> Rows:
    table = read_table(path, known=[label_column] if label_column else [])
    texts = _text_columns(table, label_column)
    columns = [column for column in table.cells if column not in texts.values()]
    values = table.numbers(columns)
    _refuse_summary(table, texts, values)
    if len(gaps := np.argwhere(np.isnan(values))):
        row, place = gaps[0]
        raise ValueError(
            f"{path}, line {table.cells.index[row]}: the cell under "
            f"{table.titles[columns[place]]!r} is empty, NA or NaN; fill it in, or delete the row"
        )
    metadata = {role: table.cells[column].tolist() for role, column in texts.items()}
    metadata.pop("index", None)
    names = metadata.pop("name", [])
    labels = metadata[title] if (title := label_of(metadata, None, path)) else None
    if not labels and not table.has_header and pixel_shape(values[:, 1:], image_shape):
        end = _label_end(values, path)
        labels = values[:, end].astype(int).astype(str).tolist()
        values = np.delete(values, end, axis=1)
        del columns[end]
    return Rows(table, columns, values, names if any(names) else None, labels, metadata)


def pixel_shape(rows: np.ndarray, given: tuple[int, ...] | None) -> tuple[int, ...] | None:
    """Rows are square images if they have 64 or more whole numbers from 0 to 255."""
    if given:
        return given if len(given) > 1 and math.prod(given) == rows.shape[1] else None
    side = math.isqrt(rows.shape[1])
    sample = spaced(rows, 1000).astype(float)
    are_bytes = (sample == sample.round().clip(0, 255)).all()
    return (side, side) if side >= 8 and side**2 == rows.shape[1] and are_bytes else None


def _text_columns(table: Table, label_column: str | None) -> dict[str, int]:
    """Return the columns that hold no values, under "label", "name", "index" or their titles."""
    labels = table.titled(*LABEL_COLUMNS)
    if label_column:
        ends = {"first": [0], "last": [len(table.titles) - 1]}
        labels = table.titled(label_column.lower()) or ends.get(label_column, [])
        if not labels:
            raise ValueError(
                f"{table.path} has no column {label_column!r}; with no header, say 'first' or "
                "'last'"
            )
    has_index = 0 in table.titled(*INDEX_COLUMNS)
    if not table.has_header:
        has_index = len(table.cells) > 4 and counts_rows(table.cells[0])
    texts: dict[str, int] = {}
    for column, cells in table.cells.items():
        title = table.titles[column] or f"column {column + 1}"
        if column in labels:
            role = "label"
        elif title.lower() in NAME_COLUMNS:
            role = "name"
        elif column == 0 and has_index:
            role = "index"
        elif any(map(is_number, cells)):
            continue
        elif table.has_header and table.titles[column]:
            role = title
        else:
            role = "name" if cells.is_unique else "label"
        texts[title if role in texts else role] = column
    return texts


def _refuse_summary(table: Table, texts: dict[str, int], values: np.ndarray) -> None:
    """A word such as "average" may be a class, so as a label it counts only if the row adds up."""
    last = table.cells.iloc[-1]
    roles = {role for role, column in texts.items() if last[column].lower() in SUMMARIES}
    if not roles or len(values) < 2:
        return
    totals = (values[:-1].sum(axis=0), values[:-1].mean(axis=0))
    adds_up = any(np.allclose(values[-1], total, rtol=0.01, atol=0.005) for total in totals)
    if adds_up or roles & {"name", "index"}:
        raise ValueError(f"{table.path}, line {last.name}: this row is a summary; delete it")


def _label_end(rows: np.ndarray, path: Path) -> int:
    """Tell whether the label is a row's first or last value. A corner pixel is blank or bright."""
    peaks = {end: rows[:, end].max() for end in (0, -1) if rows[:, end].any()}
    ends = [end for end, peak in peaks.items() if peak < MOST_CLASSES or len(peaks) == 1]
    if len(ends) != 1:
        raise ValueError(
            f"each row of {path} is an image and one more value, which may be the first or the "
            "last; set label_column to 'first' or 'last'"
        )
    return ends[0]
