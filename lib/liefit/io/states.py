"""Tells a person's clicks from liefit's own proposals, in a landmark file that is given back.

A proposal's last three decimals are a checksum of the others, so it is known in any copy of the
file, and no longer once it has been moved. The side table knows it even after rounding.
"""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from liefit.io.names import FORMULA_GUARD
from liefit.io.tables import read_table

SIDE_TABLE = "-doubts.csv"  # ends its name
CLICKED, CHECKED, PROPOSED, MISSING = "clicked", "checked", "proposed", "missing"


def signed(points: np.ndarray) -> np.ndarray:
    """Return (…, 2) points to a hundredth of a pixel, with the checksum after that."""
    hundredths = np.floor(np.nan_to_num(points) * 100 + 1e-4).astype("<i8")
    sums = [divmod(zlib.crc32(pair.tobytes()), 999) for pair in hundredths.reshape(-1, 2)]
    checks = 1 + np.reshape(sums, points.shape) % 999
    return np.where(np.isnan(points), np.nan, (1000 * hundredths + checks) / 100_000)


def are_signed(points: np.ndarray) -> np.ndarray:
    return (np.abs(signed(points) - points) < 2e-6).all(axis=-1)


def read_side_table(path: Path) -> pd.DataFrame:
    """Return its name, point, x, y and state, in its own order."""
    table = read_table(path)
    columns = {title: table.titled(title) for title in ("name", "point", "x", "y", "doubt")}
    if not all(columns.values()):
        raise ValueError(f"{path} lacks one of liefit's columns, {', '.join(columns)}")
    x, y, doubt = table.numbers(columns["x"] + columns["y"] + columns["doubt"]).T
    rows = pd.DataFrame({title: table.cells[columns[title][0]] for title in ("name", "point")})
    states = np.where(doubt > 0, PROPOSED, CLICKED)  # as a table with no states has them
    for column in table.titled("state"):
        states = table.cells[column].str.strip().str.lower()
    return rows.assign(x=x, y=y, state=states).reset_index(drop=True)


class SideTable:
    """What an earlier run said of the points of the file that is given back."""

    def __init__(self, path: Path, names: list[str], titles: Sequence[str]) -> None:
        self.path = path
        self.rows = read_side_table(path)
        index = {name: place for place, name in enumerate(names)}
        places = {title: place for place, title in enumerate(titles)}
        self.rows["index"] = (
            self.rows.name.str.replace(FORMULA_GUARD, "", regex=True)
            .map(index)
            .fillna(-1)
            .astype(int)
        )
        self.rows["place"] = (
            self.rows.point.str.removeprefix("'").map(places).fillna(-1).astype(int)
        )
        self.shape = (len(names), len(titles), 2)

    def points(self, *states: str) -> np.ndarray:
        """Return the (n, p, 2) points that have one of these states, and NaN for the others."""
        rows = self.rows[
            self.rows.state.isin(states) & (self.rows[["index", "place"]] >= 0).all(axis=1)
        ]
        points = np.full(self.shape, np.nan)
        points[rows["index"], rows.place] = rows[["x", "y"]]
        return points

    def unchanged(self, points: np.ndarray, *states: str) -> np.ndarray:
        """Return which of the file's (n, p, 2) points are still those of these states."""
        known = points[~np.isnan(points[..., 0])]
        tolerance = 0.0101  # an earlier release's side table has six digits
        from_proposals = np.abs(points - self.points(PROPOSED)).max(axis=2)
        n_proposed = np.sum(self.rows.state == PROPOSED)
        # If the file is rounded, most of the table's proposals are in it to that precision.
        for decimals in (1, 0):
            rounded = np.mean((known.round(decimals) == known).all(axis=1)) > 0.5
            if rounded and np.sum(from_proposals <= 0.51 * 10.0**-decimals) > 0.6 * n_proposed:
                tolerance = 0.51 * 10.0**-decimals
        return (np.abs(points - self.points(*states)) <= tolerance).all(axis=2)


def side_table_of(
    points: np.ndarray, folders: Iterable[Path], names: list[str], titles: Sequence[str]
) -> SideTable | None:
    """Return the side table, in any of the folders, of the run that wrote these points."""
    best, most = None, 0
    for path in sorted(
        {path.resolve() for folder in folders for path in folder.glob(f"*{SIDE_TABLE}")}
    ):
        try:
            table = SideTable(path, names, titles)
        except ValueError:
            continue  # it only has such a name
        proposed = ~np.isnan(table.points(PROPOSED, CHECKED) + points)[..., 0]
        count = table.unchanged(points, PROPOSED, CHECKED).sum()
        # A few clicks can land on proposals by chance.
        if count > max(most, proposed.sum() / 4):
            best, most = table, count
    return best
