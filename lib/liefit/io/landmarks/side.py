"""The side table: what liefit knows of each point, and a landmark file has no place for.

It counts only where its coordinates are still the file's, since other programs change the file.
"""

import glob
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from liefit.io.annotations import ABSENT, CHECKED, CLICKED, MISSING, PROPOSED, Annotations
from liefit.io.formats import SUFFIXES
from liefit.io.landmarks import columns
from liefit.io.landmarks.conventions import Convention
from liefit.io.landmarks.records import Record, no_points
from liefit.io.names import FORMULA_GUARD, Names
from liefit.io.tables import read_table

ENDING = "-doubts.csv"
NEEDED = ("name", "point", "x", "y", "doubt")
TITLES = (*NEEDED, "check", "state", "number", "curve", "scale", "aspect", "coordinates", "file")
NUMBERS = ("x", "y", "doubt", "number", "curve", "scale", "aspect")


def side_table(path: Path) -> Path:
    """Of a.tps and a.csv, the first gets a-doubts.csv, and the other a longer name."""
    usual, longer = (path.with_name(start + ENDING) for start in (path.stem, path.name))
    if longer.exists() or not usual.is_file():
        return longer if longer.exists() else usual
    with usual.open("rb") as stream:
        first_rows = stream.readline() + stream.readline()
    others = set(path.parent.glob(f"{glob.escape(path.stem)}.*")) - {path}
    names = [os.fsencode(other.name) for other in others if other.suffix.lower() not in SUFFIXES]
    return longer if any(name in first_rows for name in names) else usual


def text(data: Annotations, convention: Convention, file_name: str) -> str:
    """List the points with the most doubtful first. People's come last, the earliest first."""
    n_pictures, n_points = data.states.shape
    cells = [
        np.repeat(data.names, n_points).tolist(),
        data.titles * n_pictures,
        columns.number_cells(data.points[..., 0].ravel()),
        columns.number_cells(data.points[..., 1].ravel()),
        columns.number_cells(np.where(data.by_person, 0, data.errors.round(2)).ravel()),
        map(str, data.to_check.ravel()),
        data.states.ravel(),
        [str(place + 1) for place in range(n_points)] * n_pictures,
        [str(curve or "") for curve in data.curve_numbers] * n_pictures,
        np.repeat(columns.number_cells(data.scales), n_points).tolist(),
        np.repeat(columns.number_cells(data.aspects), n_points).tolist(),
        [str(convention)] * (n_pictures * n_points),
        [file_name] * (n_pictures * n_points),
    ]
    rows = list(zip(*cells, strict=True))
    turns = np.full(n_pictures, n_pictures)
    turns[data.earliest] = range(len(data.earliest))
    ranks = np.where(data.by_person, turns[:, None], np.nan_to_num(-data.errors, nan=0))
    order = np.lexsort((ranks.ravel(), data.by_person.ravel()))
    return columns.table_text([TITLES, *(rows[row] for row in order)], ",")


class SideTable:
    """A side table, laid against the points of a landmark file in that file's coordinates."""

    def __init__(self, path: Path, data: Annotations, has_titles: bool) -> None:
        self.path = path
        self.data = data
        self.has_titles = has_titles
        self.rows = rows = _read(path)
        own_names = Names(list(rows.name.unique()))
        matches = [own_names.find(name) for name in data.names]
        owners = {own_names.names[own[0]]: row for row, own in enumerate(matches) if len(own) == 1}
        rows["row"] = rows.name.map(owners).fillna(-1).astype(int)
        self.places = self._places()
        rows["place"] = rows.point.map(self.places).fillna(-1).astype(int)
        self.known = rows[(rows.row >= 0) & (rows.place >= 0)]
        self.states = self._spread("state", "")
        self.unchanged = self._unchanged()

    @classmethod
    def find(
        cls, path: Path, folders: Iterable[Path], data: Annotations, has_titles: bool
    ) -> "SideTable | None":
        """Return the one that was written with these points: the file's own, or one nearby."""
        own = side_table(path)
        if own.is_file() and (table := cls._opened(own, data, has_titles)):
            placed = ~np.isnan(data.points[..., 0]) & np.isin(
                table.states, (PROPOSED, CHECKED, CLICKED)
            )
            if table.unchanged.any() or not placed.any():
                return table
        best, most = None, 0
        paths = {each.resolve() for folder in folders for each in folder.glob(f"*{ENDING}")}
        for table in filter(None, (cls._opened(each, data, has_titles) for each in sorted(paths))):
            proposed = np.isin(table.states, (PROPOSED, CHECKED)) & ~np.isnan(data.points[..., 0])
            count = np.sum(table.unchanged & proposed)
            if count > max(most, proposed.sum() / 4):  # a few clicks land on proposals by chance
                best, most = table, count
        return best

    @classmethod
    def _opened(cls, path: Path, data: Annotations, has_titles: bool) -> "SideTable | None":
        try:
            return cls(path, data, has_titles)
        except ValueError:
            return None  # it only has such a name

    @property
    def convention(self) -> Convention | None:
        said = self.rows.coordinates[self.rows.coordinates != ""]
        return Convention.from_text(said.iloc[0]) if len(said) else None

    def restored(self, with_scales: bool) -> Annotations:
        """Return the file's points with their states, errors, titles and curves."""
        data, known = self.data, self.known
        is_absent = (self.states == ABSENT) & (data.states == MISSING)
        is_known = np.isin(self.states, (PROPOSED, CHECKED, CLICKED)) & self.unchanged
        states = np.where(is_known | is_absent, self.states, data.states)
        errors = np.where(states == PROPOSED, self._spread("doubt", np.nan), np.nan).astype(float)
        to_check = (self._spread("check", "") == "true") & np.isin(states, (PROPOSED, MISSING))
        scales, aspects = data.scales.copy(), data.aspects.copy()
        if with_scales:
            scales[known.row] = known.scale
        aspects[known.row] = known.aspect.fillna(1)
        earliest = known.row[known.state.isin((CLICKED, CHECKED))].tolist()
        earliest = list(dict.fromkeys(earliest + data.earliest))
        changes = {"states": states, "errors": errors, "to_check": to_check, "earliest": earliest}
        titles, curves = self._titles(), data.curves or self._curves()
        return replace(
            data, titles=titles, curves=curves, scales=scales, aspects=aspects, **changes
        )

    def clicks_elsewhere(self) -> list[Record]:
        """Return people's points on the pictures that the landmark file does not list."""
        rows = self.rows[(self.rows.row < 0) & (self.rows.place >= 0)]
        records = []
        for name, own in rows[rows.state.isin((CLICKED, CHECKED))].groupby("name", sort=False):
            records.append(Record(str(name), no_points(len(self.data.titles)), own.scale.iloc[0]))
            records[-1].points[own.place] = own[["x", "y"]]
        return records

    def _places(self) -> dict[str, int]:
        """Return the file's column for each of our titles."""
        titles, rows = self.data.titles, self.rows
        numbers = dict(zip(rows.point, rows.number, strict=True))
        if self.has_titles and set(numbers) & set(titles):
            return {title: place for place, title in enumerate(titles)}
        if len(numbers) == len(titles) and not rows.number.isna().any():
            return {
                title: int(number) - 1
                for title, number in numbers.items()
                if 0 < number <= len(titles)
            }
        # Landmarks were added or removed elsewhere, so only the coordinates tell.
        placed = rows[(rows.row >= 0) & rows.x.notna()]
        apart = np.abs(self.data.points[placed.row] - placed[["x", "y"]].to_numpy()[:, None])
        hits = np.argwhere(apart.max(axis=2) < 0.02)
        votes = Counter(zip(placed.point.iloc[hits[:, 0]], hits[:, 1].tolist(), strict=True))
        places: dict[str, int] = {}
        for (title, place), _ in votes.most_common():
            if title not in places and place not in places.values():
                places[title] = place
        return places

    def _titles(self) -> list[str]:
        if self.has_titles:
            return self.data.titles
        ours = {place: title for title, place in self.places.items()}
        titles = [ours.get(place, title) for place, title in enumerate(self.data.titles)]
        return titles if len(set(titles)) == len(titles) else self.data.titles

    def _curves(self) -> tuple[int, ...]:
        numbers = np.zeros(len(self.data.titles))
        numbers[self.known.place] = self.known.curve.fillna(0)
        if (np.diff(numbers) < 0).any():  # a curve's points no longer come last and together
            return ()
        return tuple(len(list(run)) for number, run in groupby(numbers) if number)

    def _spread(self, title: str, blank: object) -> np.ndarray:
        values = np.full(self.data.states.shape, blank, object)
        values[self.known.row, self.known.place] = self.known[title]
        return values

    def _unchanged(self) -> np.ndarray:
        points = self.data.points
        ours = np.dstack([self._spread(axis, np.nan) for axis in "xy"]).astype(float)
        apart = np.abs(points - ours).max(axis=2)
        known = points[~np.isnan(points[..., 0])]
        # An earlier release's side table has six digits.
        tolerance = min(0.0101, 1e-4 * np.abs(known).max(initial=0) + 1e-9)
        # If the file is rounded, most of the table's proposals are in it to that precision.
        n_proposed = np.sum(self.rows.state == PROPOSED)
        for decimals in (3, 2, 1, 0) if len(known) else ():
            step = 0.51 * 10.0**-decimals
            is_rounded = np.mean((known.round(decimals) == known).all(axis=1)) > 0.5
            if is_rounded and np.sum(apart[self.states == PROPOSED] <= step) > 0.6 * n_proposed:
                tolerance = max(tolerance, step)
        return apart <= tolerance


def _read(path: Path) -> pd.DataFrame:
    table = read_table(path)
    if lacking := [title for title in NEEDED if not table.titled(title)]:
        raise ValueError(f"{path} lacks liefit's column {lacking[0]}")
    rows = pd.DataFrame(index=table.cells.index)
    for title in TITLES:
        rows[title] = np.nan if title in NUMBERS else ""
        for column in table.titled(title):
            rows[title] = table.numbers([column])[:, 0] if title in NUMBERS else table.cells[column]
    for title in ("name", "point"):
        rows[title] = rows[title].str.replace(FORMULA_GUARD, "", regex=True)
    rows["check"] = rows.check.str.lower()
    rows["state"] = rows.state.str.lower()
    if not table.titled("state"):  # as in an earlier release's
        rows["state"] = np.where(rows.doubt > 0, PROPOSED, CLICKED)
    return rows
