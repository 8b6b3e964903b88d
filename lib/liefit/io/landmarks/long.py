"""A table with a row for each point."""

import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import combinations

import numpy as np
import pandas as pd

from liefit.io.landmarks import columns
from liefit.io.landmarks.columns import POINT_COLUMNS, Pair
from liefit.io.landmarks.conventions import Convention
from liefit.io.landmarks.records import Choices, Contents, Record, in_order, no_points
from liefit.io.names import FORMULA_GUARD
from liefit.io.numbers import is_number
from liefit.io.tables import Table

CONVENTION = Convention()
MISSPELT = 0.75  # the likeness of two names, past which one may be a slip for the other


@dataclass(frozen=True)
class Layout:
    titles: list[str]
    key: int  # the column that names the pictures
    label: int | None  # the one that names the points
    pair: Pair
    counters: list[int] = field(default_factory=list)
    has_header: bool = True
    missing: str = ""


NEW = Layout(["name", "point", "x", "y"], 0, 1, Pair("", 2, 3))


def is_long(table: Table, pair: Pair) -> bool:
    """With one pair of coordinates, a table is wide only if that pair bears a point's name."""
    others = table.cells.drop(columns=[pair.x, pair.y])
    return (
        not pair.title
        or bool(columns.titled_like(table, POINT_COLUMNS))
        or others.iloc[:, 0].duplicated().any()
    )


def read(table: Table, pair: Pair, choices: Choices) -> Contents:
    others = [column for column in table.cells if column not in (pair.x, pair.y)]
    label = columns.column_titled(table, choices.point_column) if choices.point_column else None
    key = columns.name_column(table, [column for column in others if column != label], choices)
    counters = columns.row_counters(table, set(others) - {key, label})
    owners = _owners(table.cells[key], choices)
    if label is None:
        label = _point_column(table, owners, sorted(set(others) - {key, *counters}))
    return read_rows(
        table, Layout(table.titles, key, label, pair, counters, table.has_header), owners
    )


def read_rows(table: Table, layout: Layout, owners: pd.Series) -> Contents:
    """`owners` names each row's picture."""
    points = table.numbers([layout.pair.x, layout.pair.y])
    cells = table.cells.to_numpy()
    groups = owners.groupby(owners, sort=False).indices
    if layout.label is None:
        records = [
            Record(name, points[rows], extras=cells[rows].tolist()) for name, rows in groups.items()
        ]
        for record in records:  # one blank row only lists a picture
            if len(record.points) == 1 and np.isnan(record.points).all():
                record.points, record.extras = no_points(0), None
        return Contents.numbered(records, table.path, extras=layout)
    labels = _merged(table.cells[layout.label].str.replace(FORMULA_GUARD, "", regex=True), owners)
    is_blank = (labels == "").to_numpy()
    for line in labels.index[is_blank & ~np.isnan(points).all(axis=1)]:
        raise ValueError(f"{table.path}, line {line}: the point has no name")
    for line in labels.index[~is_blank & pd.concat([owners, labels], axis=1).duplicated()]:
        raise ValueError(f"{table.path}, line {line}: {owners[line]} has {labels[line]} twice")
    titles = list(labels[~is_blank].unique())
    titles = [titles[place] for place in in_order(titles)]
    _require_one_spelling(table, labels[~is_blank], owners[~is_blank])
    places = pd.Index(titles).get_indexer(labels)
    records = []
    for name, rows in groups.items():
        record = Record(name, no_points(len(titles)), extras=[None] * len(titles))
        for row in rows[~is_blank[rows]]:
            record.points[places[row]] = points[row]
            record.extras[places[row]] = cells[row].tolist()
        records.append(record)
    return Contents(titles, records, extras=layout)


def _owners(names: pd.Series, choices: Choices) -> pd.Series:
    """Give each picture one spelling. A blank continues the name above it, as people type lists."""
    names = names.where(names != "").ffill().fillna("")
    if not choices.pictures:
        return names
    first: dict[object, str] = {}
    spellings = {}
    for name in names.unique():
        matches = choices.pictures.find(name)
        is_bare = not re.search(r"[/\\]", name)  # or two folders may have such a file
        spellings[name] = first.setdefault(tuple(matches) if matches and is_bare else name, name)
    return names.map(spellings)


def _point_column(table: Table, owners: pd.Series, others: list[int]) -> int | None:
    """Return the column that tells a picture's points apart. Names come before numbers."""
    titled = [column for column in columns.titled_like(table, POINT_COLUMNS) if column in others]
    telling = [c for c in others if c in titled or tells_apart(table.cells[c], owners)]
    worded = [column for column in telling if not all(map(is_number, table.cells[column]))]
    if len(set(titled)) == 1 and titled[0] in worded:
        return titled[0]
    chosen = [column for column in worded if column in titled] or worded or titled or telling
    orders = {tuple(pd.factorize(_plain(table.cells[column]))[0]) for column in chosen}
    if len(orders) > 1:
        first, second = (table.titles[column] for column in chosen[:2])
        raise ValueError(
            f"in {table.path}, {first!r} or {second!r} may name the points; say which with "
            "--point-column"
        )
    return chosen[0] if chosen else None


def tells_apart(cells: pd.Series, owners: pd.Series) -> bool:
    """A measurement also differs from point to point, but it does not come back in each picture."""
    if (cells == "").any() or pd.concat([owners, cells], axis=1).duplicated().any():
        return False
    if all(map(is_number, cells)):
        most = owners.value_counts().max()
        return bool(cells.str.isdecimal().all() and cells.map(int).max() <= 2 * most)
    return owners.nunique() == 1 or _plain(cells).duplicated().any()


def _plain(labels: pd.Series) -> pd.Series:
    plain = labels.str.normalize("NFKC").str.casefold()
    return plain.str.replace(r"[\s_.]+|(?<=\w)-(?=\w)", " ", regex=True).str.strip()


def _merged(labels: pd.Series, owners: pd.Series) -> pd.Series:
    """ "Tip" and "tip." are one point, unless some picture has both."""
    plain = _plain(labels)
    has_both = plain.isin(plain[pd.concat([owners, plain], axis=1).duplicated()])
    return labels.where(has_both, labels.groupby(plain).transform("first"))


def _require_one_spelling(table: Table, labels: pd.Series, owners: pd.Series) -> None:
    """Refuse two names that are nearly the same, if no picture has both."""
    having = owners.groupby(labels, sort=False).agg(set)
    partial = [title for title in having.index if len(having[title]) < owners.nunique()]
    for first, second in combinations(partial, 2):
        is_numbered = re.sub(r"\D", "", first) != re.sub(r"\D", "", second)
        if is_numbered or not having[first].isdisjoint(having[second]):
            continue
        if SequenceMatcher(None, first.casefold(), second.casefold()).ratio() > MISSPELT:
            raise ValueError(
                f"{table.path} has the points {first!r} and {second!r}, and no picture has both. "
                "Spell them alike; or if they do differ, give one picture a row for each"
            )


def text(contents: Contents, delimiter: str, new: Layout = NEW) -> str:
    layout = contents.extras or new
    rows = [layout.titles] if layout.has_header else []
    for record in contents.records:
        xs, ys = (columns.number_cells(values, layout.missing) for values in record.points.T)
        for title, source, x, y in zip(contents.titles, contents.sources, xs, ys, strict=True):
            given = record.extras[source] if record.extras and source is not None else None
            cells = list(given or [""] * len(layout.titles))
            cells[layout.key], cells[layout.pair.x], cells[layout.pair.y] = record.name, x, y
            if layout.label is not None:
                cells[layout.label] = title
            for column in layout.counters:
                cells[column] = str(len(rows))
            rows.append(cells)
    return columns.table_text(rows, delimiter)
