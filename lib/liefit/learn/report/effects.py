"""What each transformation does to held-out images, by measurement."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from liefit.io.prepared import Prepared

REACH = 2.0
NAMED = {"consistency": 0.9, "purity": 0.4, "effect": 0.25}  # the least that earns a name


def effects(
    model: Any, images: np.ndarray, measure: Callable[[np.ndarray], pd.DataFrame]
) -> pd.DataFrame:
    """Return a row for each transformation and measure, from strength -2 to 2.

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
    """Return the rows of `effects` that name a transformation. A measure names only its purest."""
    strong = (table[list(NAMED)].abs() >= pd.Series(NAMED)).all(axis=1)
    best = table[strong].sort_values("purity", ascending=False).drop_duplicates("transformation")
    return best.drop_duplicates("measure").set_index("transformation").sort_index()


def described(table: pd.DataFrame, names: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Return the measure that names each transformation, and a note on the size of its effect."""
    measures = []
    notes = []
    for k, rows in table.groupby("transformation"):
        largest = rows.loc[rows.effect.abs().fillna(0).idxmax()]
        top = names.loc[k] if k in names.index else largest
        effect, consistency = np.nan_to_num([top.effect, top.consistency])
        note = f"{effect:+.1f} σ in {math.floor(100 * consistency)}%"
        if top.measure != largest.measure:
            note += f"\nwith {largest.measure} {largest.effect:+.1f} σ"
        measures.append(top.measure if k in names.index else f"transformation {k}")
        notes.append(note if k in names.index else f"{top.measure} {note}")
    return measures, notes


def traverse(
    model: Any, items: np.ndarray, strengths: np.ndarray, only: Sequence[int] | None = None
) -> np.ndarray:
    """Move the items along each transformation, giving (K, items, strengths, *item_shape)."""
    repeated = np.repeat(items, len(strengths), axis=0)
    amounts = np.tile(strengths, len(items))
    moved = [model.apply(repeated, k, amounts) for k in only or range(len(model.shares_))]
    return np.reshape(moved, (len(moved), len(items), len(strengths), *items.shape[1:]))


def held_out_effects(
    model: Any, dataset: Prepared, most: int, measure: Callable[[np.ndarray], pd.DataFrame]
) -> pd.DataFrame:
    # Large images are slow to move, and a few hundred tell as much.
    images = dataset.held_out(min(most, max(100, 2_000_000 // model.n_features_in_)))
    table = effects(model, images, measure)
    if columns := dataset.preparation["columns"]:
        table = table.replace({"measure": {f"column {j}": name for j, name in enumerate(columns)}})
    fitted_on = model.model_.provenance["data"]
    return table.assign(n_images=len(images), measured_on=dataset.title, data=fitted_on)
