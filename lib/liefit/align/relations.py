"""How closely each score of the pictures follows each column of their metadata."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from liefit.io.metadata import classes_of
from liefit.io.numbers import parsed

CORRELATION = "rank correlation"
VARIANCE = "share of variance"
COLUMNS = ["column", "measure", "transformation", "value", "n_items"]
RELATED = 0.1  # the least share of a coordinate's variance that is worth a mention
CHANCES = 16  # times 1/n, which is four standard errors of a correlation
FEWEST = 10  # items with an entry
Row = dict[str, Any]


def relations(
    places: np.ndarray,
    table: pd.DataFrame,
    classes: Sequence[str] = (),
    further: Callable[[pd.Series], Iterable[Row]] = lambda values: (),
) -> pd.DataFrame:
    """Each of (n, K) coordinates against each column that has enough entries that vary."""
    rows = []
    for title, cells in table.items():
        values = typed(cells, title in classes)
        most = values.count() / (2 if values.dtype == object else 1)
        if values.count() >= FEWEST and 1 < values.nunique() <= most:
            rows += [
                {"column": title} | row for row in (*_relations(places, values), *further(values))
            ]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"transformation": "Int64"})


def closest(table: pd.DataFrame) -> dict[int, Any]:
    """For each transformation that follows a column closely, the row of the closest."""
    relations = table.dropna(subset=["transformation", "value"])
    shares = relations.value.where(relations.measure == VARIANCE, relations.value**2)
    clear = shares > np.maximum(RELATED, CHANCES / relations.n_items)
    best = relations.loc[shares[clear].sort_values().index]
    return {int(row.transformation): row for row in best.itertuples()}


def told(table: pd.DataFrame) -> dict[int, str]:
    """Put each of the `closest` relations in words."""
    words = {VARIANCE: "{} ({:.0%} of its variance)", CORRELATION: "{} (ρ = {:.2f})"}
    return {
        k: words[row.measure].format(row.column, row.value) for k, row in closest(table).items()
    }


def typed(cells: pd.Series, named: bool, marks: Collection[str] = ()) -> pd.Series:
    """Return a column as numbers, or as classes if it has words or is `named` as one of classes.

    `marks` are the decimal marks that its table shows.
    """
    text = cells.astype(object).where(cells.notna(), "").map(str)
    numbers, words = parsed(text.tolist(), marks)
    if not named and 0 < len(words) < 0.1 * np.isfinite(numbers).sum():
        raise ValueError(
            f"the column {cells.name!r} has numbers and {words[0]!r}; correct that, "
            "or list the column in classes"
        )
    if named or words:
        return classes_of(text)
    return pd.Series(numbers).replace([np.inf, -np.inf], np.nan)


def _relations(places: np.ndarray, values: pd.Series) -> Iterator[Row]:
    known = values.dropna()
    frame = pd.DataFrame(places).loc[known.index]
    if known.dtype == object:
        # Adjusted, since many small classes would explain much by chance.
        within = ((frame - frame.groupby(known).transform("mean")) ** 2).sum()
        strengths = (1 - within / (len(known) - known.nunique()) / frame.var()).clip(lower=0)
    else:
        strengths = frame.rank().corrwith(known.rank())
    measure = VARIANCE if known.dtype == object else CORRELATION
    for k, value in strengths.items():
        yield {"measure": measure, "transformation": k, "value": value, "n_items": len(known)}
