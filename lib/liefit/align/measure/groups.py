"""Tests of the measurements against each column of the metadata."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from liefit.align.measure.measured import Measured, listed
from liefit.align.measure.permutation import permutation_test
from liefit.align.relations import typed
from liefit.io.formats import SUFFIXES
from liefit.io.masks import ENDING
from liefit.io.metadata import column_named, read_metadata
from liefit.io.names import Names
from liefit.io.numbers import marks_shown
from liefit.io.tables import LABEL_COLUMNS

SHAPE = "shape"
COLUMNS = ["column", "kind", "measure", "n", "df", "r_squared", "p"]
FEWEST = 4  # pictures with an entry
UNEVEN = 0.1  # a difference between groups in their shares of proposals that is worth a warning


class AnySuffix(Names):
    """A table may name `a.jpg` where the landmarks are of `a`, or the mask is `a_mask.png`."""

    def __init__(self, names: list[str]) -> None:
        super().__init__([name.replace("\\", "/") for name in names])
        self.bare = Names([self._bare(name) for name in self.names])

    def find(self, cell: str, by_stem: bool = True) -> list[int]:
        matches = super().find(cell, by_stem)
        return self.bare.find(self._bare(cell)) if by_stem and not matches else matches

    @staticmethod
    def _bare(name: str) -> str:
        has_suffix = name.lower().endswith(tuple(SUFFIXES))
        return (ENDING.sub("", name) if has_suffix else name) + ".png"


def read_columns(path: Path, names: list[str], classes: Sequence[str]) -> pd.DataFrame:
    """Return the metadata, with each column as numbers or as classes."""
    cells = read_metadata(path, AnySuffix(names))
    classes = [column_named(cells, title, path) for title in classes]
    marks = marks_shown({cell for column in cells.values() for cell in column})
    columns = {}
    for title, column in cells.items():
        is_classes = title in classes or title.lower() in LABEL_COLUMNS
        try:
            columns[title] = typed(pd.Series(column, name=title), is_classes, marks)
        except ValueError as error:
            cause = str(error).replace("list the column in classes", "give --classes for it")
            raise ValueError(f"{path}, under {title!r}: {cause}") from None
    return pd.DataFrame(columns)


def compared(measured: Measured, metadata: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return a row for each test, and what to tell the user."""
    rows, notes, passed_over = [], [], []
    for title, column in metadata.items():
        kind = "classes" if column.dtype == object else "numbers"
        tests = {}
        for measure, values in _responses(measured):
            known = column[values.index].dropna()
            numbers = values.loc[known.index].to_numpy()
            if _can_test(known) and np.ptp(numbers, axis=0).max() > 1e-9 * np.abs(numbers).max():
                tests[measure] = permutation_test(numbers, known)
        if not tests:
            passed_over.append(str(title))
            continue
        about = {"column": title, "kind": kind}
        rows += [about | {"measure": measure} | asdict(test) for measure, test in tests.items()]
        told = [
            f"{measure} R² = {test.r_squared:.3f}, p = {test.p:.3f}"
            for measure, test in tests.items()
            if measure in (SHAPE, *measured.main)
        ]
        read_as = f"{column.nunique()} classes" if kind == "classes" else "as numbers"
        notes.append(f"By {title} ({read_as}): {'; '.join(told)}.")
        notes += _uneven_origins(measured, column)
    if passed_over:
        notes.append(
            f"Not tested: {listed(passed_over)}. A test needs {FEWEST} entries that vary, and "
            "about two or more pictures a class."
        )
    return pd.DataFrame(rows, columns=COLUMNS), notes


def _responses(measured: Measured) -> Iterator[tuple[str, pd.DataFrame]]:
    if (outline := measured.outline) and len(outline.shapes.axes):
        yield SHAPE, pd.DataFrame(outline.shapes.scores, outline.rows)
    for title in measured.lengths:
        yield title, measured.table[[title]].dropna()


def _can_test(column: pd.Series) -> bool:
    most = (len(column) + 1) // 2 if column.dtype == object else len(column)
    return len(column) >= FEWEST and 1 < column.nunique() <= most


def _uneven_origins(measured: Measured, column: pd.Series) -> list[str]:
    """Proposals are smoother than people's work, which can pass for a difference of groups."""
    origins = measured.origins[measured.origins.any(axis=1) & column.notna()]
    groups = column[origins.index]
    if groups.dtype != object:
        middle = groups.median()
        is_high = groups > middle if middle < groups.max() else groups == middle
        groups = is_high.map({True: "its higher values", False: "its lower values"})
    counts = origins.groupby(groups).sum()
    shares = counts.div(counts.sum(axis=1), axis=0)
    gaps = (shares.max() - shares.min()).round(9)
    state = gaps[::-1].idxmax()  # of equal gaps, that in proposals says the most
    if gaps[state] < UNEVEN:
        return []
    own = shares[state]
    return [
        f"Warning: {own.max():.0%} of the {measured.things} are {state} in {own.idxmax()}, but "
        f"{own.min():.0%} in {own.idxmin()}. That alone can make the groups of {column.name} seem "
        "to differ, so treat them all alike before you trust this test."
    ]
