"""What each transformation does to held-out images, by measurement."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from liefit.learner import TransformationLearner

REACH = 2.0
NAMED = {"consistency": 0.9, "purity": 0.4, "effect": 0.25}  # the least that earns a name


def effects(
    model: TransformationLearner,
    images: np.ndarray,
    measure: Callable[[np.ndarray], np.ndarray],
    names: Sequence[str],
) -> pd.DataFrame:
    """A row for each transformation and measure, from strength -2 to 2.

    effect: the mean change, in standard deviations of the measure over `images`.
    consistency: the share of images that change in that direction.
    purity: this measure's share of the transformation's squared effects.
    """
    deviations = pd.DataFrame(measure(images), columns=names).std(ddof=0)
    tables = []
    for k, share in enumerate(model.shares_):
        before, after = (measure(model.apply(images, k, s)) for s in (-REACH, REACH))
        changes = pd.DataFrame(after - before, columns=names) / deviations
        effect = changes.mean()
        columns = {
            "transformation": k,
            "share": share,
            "measure": names,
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


def traverse(model: TransformationLearner, items: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """(K, items, strengths, *item_shape)."""
    repeated, amounts = np.repeat(items, len(strengths), axis=0), np.tile(strengths, len(items))
    moved = [model.apply(repeated, k, amounts) for k in range(len(model.shares_))]
    return np.reshape(moved, (len(moved), len(items), len(strengths), *items.shape[1:]))


def varied(labels: np.ndarray, count: int) -> np.ndarray:
    """The first `count` indices, taking each label once before any twice."""
    repeats = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    return np.argsort(repeats, kind="stable")[:count]
