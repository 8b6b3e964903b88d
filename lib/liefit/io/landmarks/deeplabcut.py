"""DeepLabCut's CSV: a row for each picture, under rows that name the scorer, parts and axes."""

import re
from dataclasses import dataclass, replace

import numpy as np

from liefit.io.landmarks import columns
from liefit.io.landmarks.conventions import Convention
from liefit.io.landmarks.records import Choices, Contents, Record, choose_one
from liefit.io.names import FORMULA_GUARD
from liefit.io.tables import Table

CONVENTION = Convention()
AXES = ("x", "y", "likelihood")
LEVELS = ("individuals", "bodyparts", "coords")


@dataclass(frozen=True)
class Layout:
    header: list[list[str]]  # by column
    n_names: int  # the columns that hold a picture's path, whole or in parts
    animal: list[str]  # what stands above the names of our points: the scorer, and any individual
    others: list[int]  # the other columns, such as those of other individuals
    folder: str = ""  # in which the file says that its pictures lie


NEW = Layout([["scorer", "bodyparts", "coords"]], 1, ["liefit"], [])


def is_deeplabcut(table: Table) -> bool:
    return any("coords" in set(table.cells[column].head(3)) for column in table.titled("scorer"))


def read(table: Table, choices: Choices) -> Contents:
    first = table.titled("scorer")[0]
    order = [*table.cells.columns[first:], *table.cells.columns[:first]]
    cells = table.cells[order].set_axis(table.cells.columns, axis=1)
    table = replace(table, cells=cells, titles=[table.titles[column] for column in order])
    is_header = table.cells[0].isin(LEVELS)
    header = [[table.titles[c], *table.cells[c][is_header]] for c in table.cells]
    table = replace(table, cells=table.cells[~is_header])
    ours = [column for column, above in enumerate(header) if above[-1] in AXES]
    n_names = 1 + sum(not any(above[1:]) for above in header[: min(ours, default=0)])
    if "individuals" in header[0]:
        individuals = list(dict.fromkeys(header[column][1] for column in ours))
        chosen = choose_one(individuals, choices, table.path, "individuals")
        ours = [column for column in ours if header[column][1] == chosen]
    by_title = {(header[column][-2], header[column][-1]): column for column in ours}
    titles = list(dict.fromkeys(title for title, _ in by_title))
    if not titles or any((title, axis) not in by_title for title in titles for axis in "xy"):
        raise ValueError(f"{table.path} needs an x and a y for each of its bodyparts")
    numbers = table.numbers([by_title[title, axis] for title in titles for axis in "xy"])
    records = [
        Record("/".join(row[:n_names]), own.reshape(-1, 2), extras=row)
        for row, own in zip(table.cells.to_numpy().tolist(), numbers, strict=True)
    ]
    others = [column for column in range(n_names, len(header)) if column not in ours]
    folder = re.sub(r"[^/\\]*$", "", records[0].name) if records else ""
    layout = Layout(header, n_names, header[ours[0]][:-2], others, folder)
    return Contents([FORMULA_GUARD.sub("", title) for title in titles], records, extras=layout)


def text(contents: Contents, delimiter: str) -> str:
    layout = contents.extras or NEW
    ours = [[*layout.animal, title, axis] for title in contents.titles for axis in "xy"]
    others = [layout.header[column] for column in layout.others]
    rows = np.transpose([*layout.header[: layout.n_names], *ours, *others]).tolist()
    for record in contents.records:
        cells = record.extras or _new_row(record.name, layout)
        coordinates = columns.number_cells(np.ravel(record.points))
        rows.append(cells[: layout.n_names] + coordinates + [cells[c] for c in layout.others])
    return columns.table_text(rows, delimiter)


def _new_row(name: str, layout: Layout) -> list[str]:
    """Give a picture as many of the other pictures' folders as its own name lacks."""
    folders = re.findall(r"[^/\\]*[/\\]", layout.folder)
    path = "".join(folders[: max(0, len(folders) - name.count("/"))]) + name
    return (path.split("/", layout.n_names - 1) + [""] * len(layout.header))[: len(layout.header)]
