"""Whether each transformation comes back when the model is fitted again to halves of the data."""

import logging
import warnings
from copy import copy
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import subspace_angles
from scipy.optimize import linear_sum_assignment

from liefit.backend import free_gpu_bytes
from liefit.backend.streaming import spaced, subset
from liefit.backend.threads import for_each
from liefit.io.dataset import Dataset, Preparation
from liefit.io.prepared import among, linked

STABLE = 0.8  # the least cosine; a turn of 37°, after which a transformation is still recognised
MOST_ITEMS = 10_000  # in a half
COMPARED_ITEMS = 40
log = logging.getLogger("liefit")


def stability(
    model: Any, x: ArrayLike | Dataset, groups: ArrayLike | None = None, random_state: int = 0
) -> pd.DataFrame:
    """Return a row for each transformation of a model that was fitted to `x`.

    The model's settings are fitted to two disjoint halves, and the transformations are matched one
    to one by the cosine of what they do to images. `match` is the least of the three cosines.
    Where it is low and `in_span` is high, the halves found the same motions on other axes.
    `plane_with` names a second unstable transformation, if the plane of the two comes back.

    Args:
        groups: One for each item, such as its subject. No group has items in both halves.
    """
    model, x = model.in_frame(x)
    items = model.batch(x)
    pairs = x.pairs if isinstance(x, Dataset) else None
    refits = fit_halves(model.for_checking(), items, groups, pairs, random_state)
    return matches(model, refits, items)


def fit_halves(
    learner: Any,
    items: np.ndarray,
    groups: ArrayLike | None,
    pairs: np.ndarray | None,
    random_state: int,
) -> list[Any]:
    """Fit a copy of `learner` to each half. A half that cannot be fitted gives None."""
    how = Preparation(items.shape[1:])

    def fitted(half: np.ndarray) -> Any:
        data = Dataset(subset(items, half), [], None, how, pairs=among(pairs, half))
        try:
            return copy(learner).fit(data)
        except ValueError as error:
            log.warning("Half of the data could not be fitted, so nothing is stable: %s", error)
            return None

    both = halves(len(items), groups, pairs, np.random.default_rng(random_state))
    at_once = learner.leaves_cores_idle and free_gpu_bytes(learner.device) is None
    with warnings.catch_warnings(action="ignore"):  # the match tells how a fit went
        return for_each(fitted, both, at_once)


def matches(model: Any, refits: list[Any], items: np.ndarray) -> pd.DataFrame:
    """Return the table of `stability`, from what `fit_halves` gave."""
    learned = np.flatnonzero(~model.model_.steered)
    sample = model.at_working_size(spaced(items, COMPARED_ITEMS))
    ours = _actions(model, sample)[learned]

    def match(refit: Any) -> np.ndarray:
        theirs = np.zeros_like(ours) if refit is None else _actions(refit, sample)
        return theirs[linear_sum_assignment(np.abs(ours @ theirs.T), maximize=True)[1]]

    first, second = matched = list(map(match, refits))
    sides = {"first_half": ours * first, "second_half": ours * second}
    sides["between_halves"] = first * second
    table = pd.DataFrame({name: np.abs(products.sum(axis=1)) for name, products in sides.items()})
    table["match"] = table.min(axis=1)
    table["stable"] = table["match"] >= STABLE
    spans = (np.linalg.lstsq(half.T, ours.T, rcond=1e-3)[0].T @ half for half in matched)
    table["in_span"] = np.min([np.linalg.norm(part, axis=1) for part in spans], axis=0)
    table.insert(0, "transformation", learned)
    loose = np.flatnonzero(~table.stable)
    mates = planes([ours, first, second], loose, np.array(model.kinds_)[learned])
    table["plane_with"] = pd.Series({i: learned[j] for i, j in mates.items()}, dtype="Int64")
    return table


def planes(fits: list[np.ndarray], loose: np.ndarray, kinds: np.ndarray) -> dict[int, int]:
    """Pair up those of the `loose` rows that span the same plane in all `fits`."""
    shortened = np.linalg.qr(np.vstack(fits).T, "r")  # at the same angles
    fits = np.split(np.transpose(shortened), len(fits))
    candidates = []
    for i, j in combinations(loose.tolist(), 2):
        if kinds[i] == kinds[j] and all(fit[[i, j]].any(axis=1).all() for fit in fits):
            sides = combinations([fit[[i, j]].T for fit in fits], 2)
            candidates.append((max(subspace_angles(*both).max() for both in sides), i, j))
    mates: dict[int, int] = {}
    for angle, i, j in sorted(candidates):
        if np.cos(angle) >= STABLE and not {i, j} & mates.keys():
            mates |= {i: j, j: i}
    return mates


def mates_in(table: pd.DataFrame | None) -> dict[int, int]:
    if table is None or "plane_with" not in table:
        return {}
    return table.set_index("transformation").plane_with.dropna().astype(int).to_dict()


def stable_first(table: pd.DataFrame | None, count: int) -> list[int]:
    """List the stable transformations, then the stable planes two by two, then the rest."""
    unstable = () if table is None else set(table.transformation[~table.stable])
    mates = mates_in(table)
    leaders = {k: min(k, mate) for k, mate in mates.items()}
    return sorted(range(count), key=lambda k: (k in unstable, leaders.get(k, count)))


def halves(
    count: int, groups: ArrayLike | None, pairs: np.ndarray | None, rng: np.random.Generator
) -> list[np.ndarray]:
    """Split the indices in two. Paired items stay together, where that leaves enough pieces."""
    if groups is None:
        pieces = np.arange(count) if pairs is None else linked(count, pairs)
        if np.bincount(pieces).max() > 0.6 * count:  # one long sequence
            return np.array_split(np.argsort(pieces, kind="stable")[: 2 * MOST_ITEMS], 2)
    else:
        pieces = pd.factorize(np.asarray(groups, object), use_na_sentinel=False)[0]
        if len(pieces) != count or pieces.max() == 0:
            raise ValueError(
                f"groups must give each of the {count} items one of two or more groups"
            )
    sizes = np.bincount(pieces)
    order = rng.permutation(len(sizes))
    sides = np.zeros(len(sizes), int)
    totals = [0, 0]
    for piece in order[np.argsort(-sizes[order], kind="stable")]:
        sides[piece] = totals[1] < totals[0]
        totals[sides[piece]] += sizes[piece]
    by_piece = np.argsort(order[pieces], kind="stable")
    return [np.sort(by_piece[sides[pieces[by_piece]] == side][:MOST_ITEMS]) for side in (0, 1)]


def _actions(model: Any, sample: np.ndarray) -> np.ndarray:
    """Return what each transformation does to the whole sample, as a row of unit length."""
    tangents = model.tangents(sample).swapaxes(0, 1).reshape(len(model.shares_), -1).astype(float)
    return tangents / (np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-30)
