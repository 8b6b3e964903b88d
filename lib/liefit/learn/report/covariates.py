"""How a model's coordinates relate to the metadata of the items, which no fit sees."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.linear_model import Ridge, RidgeClassifier

from liefit.align.relations import Row, relations
from liefit.backend.streaming import subset
from liefit.io.dataset import Dataset
from liefit.learn.pairs.pca import principal_axes

HELD_OUT = 0.2
PREDICTED_ITEMS = (2000, 1000)  # the most to learn from, and to test on
N_COMPONENTS = 100
RIDGE = 10.0  # on components of mean variance 1
MOST_CLASSES = 500  # that are predicted


def covariates(
    model: Any,
    x: ArrayLike | Dataset,
    metadata: Any = None,
    *,
    classes: Sequence[str] = (),
    held_out: ArrayLike | None = None,
    coordinates: np.ndarray | None = None,
) -> pd.DataFrame:
    """Relate each coordinate to each column, and test how well the items predict each column.

    The prediction is a ridge regression. A column of numbers gets a rank correlation and R². One of
    classes gets the share of the coordinate's variance that it explains beyond chance, and an
    accuracy.

    Args:
        metadata: A DataFrame or a dict of columns, with a row for each item. By default, `x`'s.
        classes: The columns whose numbers only name classes.
        held_out: Whether each item is one to test predictions on. By default a fifth are.
        coordinates: The result of `model.transform(x)`, if it is at hand.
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
        return {when: _sketch(batch, len(train)) for when, batch in images.items()}

    return relations(
        places, table, classes, lambda cells: _predictions(views(), cells.iloc[chosen], len(train))
    )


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
