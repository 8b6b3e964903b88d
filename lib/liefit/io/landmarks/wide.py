"""A table with a row for each picture, and two columns for each point."""

from dataclasses import dataclass

import numpy as np

from liefit.io.landmarks import columns
from liefit.io.landmarks.columns import Pair
from liefit.io.landmarks.conventions import Convention
from liefit.io.landmarks.records import Choices, Contents, Record
from liefit.io.names import FORMULA_GUARD
from liefit.io.tables import Table

CONVENTION = Convention()


@dataclass(frozen=True)
class Layout:
    titles: list[str]
    key: int  # the column of names
    others: list[int]  # all the columns but those of coordinates
    pairs: list[Pair]
    counters: list[int]
    has_header: bool = True


def read(table: Table, pairs: list[Pair], choices: Choices) -> Contents:
    coordinates = [column for pair in pairs for column in (pair.x, pair.y)]
    others = [column for column in table.cells if column not in coordinates]
    key = columns.name_column(table, others, choices)
    points = table.numbers(coordinates).reshape(len(table.cells), -1, 2)
    rows = table.cells.to_numpy().tolist()
    records = [Record(row[key], own, extras=row) for row, own in zip(rows, points, strict=True)]
    counters = columns.row_counters(table, set(others) - {key})
    layout = Layout(table.titles, key, others, pairs, counters, table.has_header)
    titles = [FORMULA_GUARD.sub("", pair.title) for pair in pairs]
    return Contents(titles, records, has_titles=table.has_header, extras=layout)


def text(contents: Contents, delimiter: str) -> str:
    layout = contents.extras or Layout(["name"], 0, [0], [], [])
    header = [layout.titles[column] for column in layout.others]
    for title, source in zip(contents.titles, contents.sources, strict=True):
        if source is not None and (pair := layout.pairs[source]).title == title:
            header += [layout.titles[pair.x], layout.titles[pair.y]]
        elif title.isdecimal():
            header += [f"X{title}", f"Y{title}"]
        else:
            header += [f"{title}_x", f"{title}_y"]
    rows = [header] if layout.has_header else []
    for number, record in enumerate(contents.records, 1):
        cells = list(record.extras or [""] * len(layout.titles))
        cells[layout.key] = record.name
        for column in layout.counters:
            cells[column] = str(number)
        kept = [cells[column] for column in layout.others]
        rows.append(kept + columns.number_cells(np.ravel(record.points)))
    return columns.table_text(rows, delimiter)
