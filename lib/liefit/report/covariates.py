"""What a model's coordinates follow among the things known of each item. No fit sees those."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.linear_model import Ridge, RidgeClassifier

from liefit.backend.streaming import subset
from liefit.data.dataset import Dataset
from liefit.data.metadata import classes_of, parsed
from liefit.pairs.pca import principal_axes

CORRELATION = "rank correlation"
VARIANCE = "share of variance"
COLUMNS = ["column", "measure", "transformation", "value", "n_items"]
HELD_OUT = 0.2
PREDICTED_ITEMS = (2000, 1000)  # the most to learn from, and to test on
N_COMPONENTS = 100
RIDGE = 10.0  # on components of mean variance 1
RELATED = 0.1  # the least share of a coordinate's variance that is worth a mention
CHANCES = 16  # times 1/n, which is four standard errors of a correlation
FEWEST = 10  # items with an entry
MOST_CLASSES = 500  # that are predicted
Row = dict[str, Any]


def covariates(
    model: Any,
    x: ArrayLike | Dataset,
    metadata: Any = None,
    *,
    classes: Sequence[str] = (),
    held_out: ArrayLike | None = None,
    coordinates: np.ndarray | None = None,
) -> pd.DataFrame:
    """Each coordinate against each column, and how well a ridge regression predicts each column.

    A column of numbers gets a rank correlation and R². One of classes gets the share of the
    coordinate's variance that it explains beyond chance, and an accuracy.

    Args:
        metadata: A DataFrame or a dict of columns, with a row for each item. By default, `x`'s.
        classes: The columns whose numbers only name classes.
        held_out: Whether each item is one to test predictions on. By default a fifth are.
        coordinates: Of `x`, if they are at hand.
    """
    model, x = model.in_frame(x)
    items = model.batch(x)
    if metadata is None and isinstance(x, Dataset):
        metadata = x.metadata or {"label": x.labels or []}
        classes = classes if x.metadata else ["label"]
    table = pd.DataFrame(metadata).reset_index(drop=True)
    if len(table) != len(items):
        raise ValueError(
            f"metadata must have a row for each of the {len(items)} items, not {len(table)}"
        )
    if unknown := set(classes) - set(table):
        raise ValueError(f"classes: the metadata has no column {unknown.pop()!r}")
    places = np.asarray(model.transform(items) if coordinates is None else coordinates)
    if held_out is None:
        held_out = np.random.default_rng(0).permutation(len(items)) < HELD_OUT * len(items)
    tested = np.asarray(held_out, bool)
    sides = [np.flatnonzero(tested == side) for side in (False, True)]
    if len(tested) != len(items) or not all(map(len, sides)):
        raise ValueError("held_out must say of each item whether it is, and only some may be")
    train, test = (
        side[np.unique(np.linspace(0, len(side) - 1, most).astype(int))]
        for side, most in zip(sides, PREDICTED_ITEMS, strict=True)
    )
    chosen = np.r_[train, test]

    @cache
    def views() -> dict[str, np.ndarray]:
        before = model.at_working_size(subset(items, chosen))
        undone = -places[chosen] * ~model.model_.steered
        after = model.move(before, undone.clip(-10, 10))
        images = {"before normalising": before, "after normalising": after}
        return {when: _sketch(found, len(train)) for when, found in images.items()}

    return relations(
        places, table, classes, lambda cells: _predictions(views(), cells.iloc[chosen], len(train))
    )


def relations(
    places: np.ndarray,
    table: pd.DataFrame,
    classes: Sequence[str] = (),
    further: Callable[[pd.Series], Iterable[Row]] = lambda values: (),
) -> pd.DataFrame:
    """Each of (n, K) coordinates against each column that has enough entries that vary."""
    rows = []
    for title, cells in table.items():
        values = _typed(cells, title in classes)
        most = values.count() / (2 if values.dtype == object else 1)
        if values.count() >= FEWEST and 1 < values.nunique() <= most:
            rows += [
                {"column": title} | row for row in (*_relations(places, values), *further(values))
            ]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"transformation": "Int64"})


def told(table: pd.DataFrame) -> dict[int, str]:
    """For each transformation that follows a column closely, the closest, in words."""
    relations = table.dropna(subset=["transformation", "value"])
    shares = relations.value.where(relations.measure == VARIANCE, relations.value**2)
    clear = shares > np.maximum(RELATED, CHANCES / relations.n_items)
    best = relations.loc[shares[clear].sort_values().index]
    words = {VARIANCE: "{} ({:.0%} of its variance)", CORRELATION: "{} (ρ = {:.2f})"}
    rows = best.itertuples()
    return {
        int(row.transformation): words[row.measure].format(row.column, row.value) for row in rows
    }


def _typed(cells: pd.Series, named: bool) -> pd.Series:
    text = cells.astype(object).where(cells.notna(), "").map(str)
    numbers, words = parsed(text.tolist())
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
        found = (1 - within / (len(known) - known.nunique()) / frame.var()).clip(lower=0)
    else:
        found = frame.rank().corrwith(known.rank())
    measure = VARIANCE if known.dtype == object else CORRELATION
    for k, value in found.items():
        yield {"measure": measure, "transformation": k, "value": value, "n_items": len(known)}


def _sketch(items: np.ndarray, n_train: int) -> np.ndarray:
    rows = items.reshape(len(items), -1).astype(np.float32)
    axes, variances = principal_axes(rows[:n_train], N_COMPONENTS, exact_size=4 * N_COMPONENTS)
    return (rows @ axes.T / (np.sqrt(variances.mean()) or 1)).astype(float)


def _predictions(views: dict[str, np.ndarray], values: pd.Series, n_train: int) -> Iterator[Row]:
    known = values.notna().to_numpy()
    train = known & (np.arange(len(values)) < n_train)
    test = known & ~train
    named = values.dtype == object
    if test.sum() < 2 or values[train].nunique() < 2 or (named and values.nunique() > MOST_CLASSES):
        return
    for when, rows in views.items():
        fitted = (RidgeClassifier if named else Ridge)(RIDGE).fit(rows[train], values[train])
        value = fitted.score(rows[test], values[test])
        measure = f"{'accuracy' if named else 'R²'} {when}"
        yield {"measure": measure, "value": value, "n_items": test.sum()}
    if named:
        value = np.mean(values[test] == values[train].mode().iloc[0])
        yield {"measure": "accuracy of the commonest class", "value": value, "n_items": test.sum()}
