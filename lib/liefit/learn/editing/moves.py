"""The table that `normalize` leaves, whose rows say how to take each picture back."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from liefit.io.names import FORMULA_GUARD
from liefit.io.tables import read_table
from liefit.io.writing import write_table
from liefit.learn.editing.edit import WarpEdit
from liefit.learn.warp.model import WarpModel
from liefit.learn.warp.spots import Spot

TABLE = "coordinates.csv"
BOX = ("left", "top", "right", "bottom")
WORDS = ("name", "model", "found")  # the columns that are not numbers
Row = dict[str, Any]


def row(name: str, model: WarpModel, move: WarpEdit | None, places: np.ndarray | None) -> Row:
    """Describe a picture's move. One in which the thing is not found has none."""
    blank = np.full(len(model.names), np.nan)
    strengths = move.strengths[0] if move else blank
    cells: Row = {"name": name}
    cells |= {f"transformation_{k}": v for k, v in enumerate(blank if places is None else places)}
    cells |= {f"moved_{k}": strength for k, strength in enumerate(strengths)}
    cells |= {"model": model.digest, "found": "yes" if move else "no"}
    if spot := move and move.spot:
        cells |= dict(zip(BOX, spot.box, strict=True)) | {"degrees": spot.degrees}
    return cells


def write(rows: list[Row], earlier: Path, path: Path) -> None:
    """Write the rows after those of an `earlier` table, so that its pictures keep their undo."""
    kept = []
    with suppress(OSError, ValueError):  # there is none, or it is the user's own, to be overwritten
        kept = _rows(earlier)
    names = {own["name"].strip() for own in rows}
    write_table(pd.DataFrame([own for own in kept if own["name"] not in names] + rows), path)


def read(folder: Path, edit: WarpEdit) -> dict[str, Callable[[], WarpEdit | None]]:
    """Return for each name what gives its move, or fails if that row cannot be undone."""
    if not (path := folder / TABLE).exists():
        raise ValueError(f"--undo needs {path}, which `liefit normalize` leaves with its images")
    return {own["name"]: partial(_move, own, edit, path) for own in _rows(path)}


def _rows(path: Path) -> list[Row]:
    table = read_table(path)
    if not table.titled("name"):
        raise ValueError(f"{path} has lost its column 'name'")
    if not table.titled("moved_0", "found"):
        raise ValueError(f"{path} has lost its columns of moves")
    columns: dict[str, Any] = {}
    for column, title in enumerate(table.titles):
        key = title.lower()
        if key.startswith(("transformation_", "moved_")) or key in (*BOX, "degrees"):
            columns[key] = table.numbers([column])[:, 0].tolist()
        else:
            columns[key if key in WORDS else title] = table.cells[column].tolist()
    columns["name"] = [FORMULA_GUARD.sub("", name) for name in columns["name"]]
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _move(cells: Row, edit: WarpEdit, path: Path) -> WarpEdit | None:
    if cells.get("found") == "no":
        return None
    known = {key: value for key, value in cells.items() if not pd.isna(value) and value != ""}
    count = len(edit.names)
    if known.get("model", edit.model.digest) != edit.model.digest:
        raise ValueError(f"{path} says that another model normalised it; give that one")
    moved = {key for key in known if key.startswith("moved_")}
    if moved != {f"moved_{k}" for k in range(count)}:
        raise ValueError(f"{path} has {len(moved)} moves for it, and the model has {count}")
    by = {k: known[f"moved_{k}"] for k in range(count)}
    if "model" not in known:
        warnings.warn(f"{path} does not name its model, so that is not checked.", stacklevel=1)
        return replace(edit, by=by, place=edit.place and bool(edit.model.aligner))
    if not known.keys() >= set(BOX):
        raise ValueError(f"{path} has an empty cell where it says where the model lay")
    left, top, right, bottom = (known[side] for side in BOX)
    return replace(
        edit, by=by, spot=Spot((left, top, right, bottom), known.get("degrees")), stretch=True
    )
