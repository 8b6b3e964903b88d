"""What each transformation does to held-out images, by measurement."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from liefit.learner import TransformationLearner

REACH = 2.0
NAMED = {"consistency": 0.9, "purity": 0.4, "effect": 0.25}  # the least that earns a name


def effects(
    model: "TransformationLearner",
    images: np.ndarray,
    measure: Callable[[np.ndarray], pd.DataFrame],
) -> pd.DataFrame:
    """A row for each transformation and measure, from strength -2 to 2.

    effect: the mean change, in standard deviations of the measure over `images`.
    consistency: the share of images that change in that direction.
    purity: this measure's share of the transformation's squared effects.
    """
    deviations = measure(images).std(ddof=0).replace(0, np.nan)
    tables = []
    for k, share in enumerate(model.shares_):
        before, after = (measure(model.apply(images, k, s)) for s in (-REACH, REACH))
        changes = (after - before) / deviations
        effect = changes.mean()
        columns = {
            "transformation": k,
            "share": share,
            "measure": effect.index,
            "effect": effect,
            "consistency": (changes * effect > 0).sum() / changes.count(),
            "purity": effect**2 / (effect**2).sum(),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def named(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of `effects` that name a transformation. A measure names its purest one only."""
    strong = (table[list(NAMED)].abs() >= pd.Series(NAMED)).all(axis=1)
    best = table[strong].sort_values("purity", ascending=False).drop_duplicates("transformation")
    return best.drop_duplicates("measure").set_index("transformation").sort_index()


def clearest(table: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """For each measure, the row of a transformation of its own that moves it most clearly."""
    ranked = table.assign(merit=table.effect.abs() * table.consistency**8 * table.purity**0.5)
    ranked = ranked.sort_values("merit", ascending=False)
    rows: list[pd.Series] = []
    for measure in measures:
        free = ranked[
            (ranked.measure == measure)
            & ~ranked.transformation.isin([r.transformation for r in rows])
        ]
        rows += [row for _, row in free.head(1).iterrows()]
    return pd.DataFrame(rows, columns=table.columns).set_index("transformation")


def traverse(
    model: Any, items: np.ndarray, strengths: np.ndarray, only: Sequence[int] | None = None
) -> np.ndarray:
    """(K, items, strengths, *item_shape)."""
    repeated = np.repeat(items, len(strengths), axis=0)
    amounts = np.tile(strengths, len(items))
    moved = [model.apply(repeated, k, amounts) for k in only or range(len(model.shares_))]
    return np.reshape(moved, (len(moved), len(items), len(strengths), *items.shape[1:]))


def varied(labels: np.ndarray, count: int) -> np.ndarray:
    """The first `count` indices, taking each label once before any twice."""
    repeats = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    return np.argsort(repeats, kind="stable")[:count]
