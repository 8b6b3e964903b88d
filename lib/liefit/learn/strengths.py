"""Transformations as users name them, and the strengths that they ask for."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np


def renamed(names: Sequence[str], changes: Mapping[Any, str]) -> list[str]:
    given = {index_of(key, names): name for key, name in changes.items()}
    result = [given.get(k, name) for k, name in enumerate(names)]
    distinct = {name.strip().casefold() for name in result if isinstance(name, str)} - {""}
    if len(distinct) != len(names):
        raise ValueError(f"the names must be {len(names)} different words, got {result}")
    return [name.strip() for name in result]


def index_of(key: object, names: Sequence[str]) -> int:
    """Find a transformation by its number, its name, or the start of only one name."""
    if isinstance(key, int | np.integer) and 0 <= key < len(names):
        return int(key)
    if isinstance(key, str) and (wanted := key.strip().casefold().replace("...", "…")):
        known = [name.casefold() for name in names]
        for matches in (
            [k for k, name in enumerate(known) if name == wanted],
            [k for k, name in enumerate(known) if name.partition(" (")[0] == wanted],
            [k for k in range(len(known)) if str(k) == wanted],
            [k for k, name in enumerate(known) if name.startswith(wanted)],
        ):
            if len(matches) == 1:
                return matches[0]
    listed = "; ".join(f"{k}: {name}" for k, name in enumerate(names))
    raise ValueError(
        f"{key!r} names no one transformation. Give a number from 0 to {len(names) - 1}, or a name "
        f"({listed})"
    )


def chosen_by(keys: Iterable[object], names: Sequence[str], kinds: Sequence[str]) -> np.ndarray:
    """Mark each transformation that `keys` name, by itself or by its kind."""
    chosen = np.zeros(len(names), bool)
    for key in keys:
        if key in kinds and key not in names:
            chosen[np.array(kinds) == key] = True
        else:
            chosen[index_of(key, names)] = True
    return chosen


def checked_strengths(strengths: Any, names: Sequence[str], n_items: int) -> np.ndarray:
    """Return (1, K) or (n, K) strengths, from an array or from {name: one strength or n}."""
    count = len(names)
    if isinstance(strengths, Mapping):
        amounts = np.zeros((n_items, count))
        for key, amount in strengths.items():
            if np.shape(amount) not in ((), (n_items,)):
                raise ValueError(
                    f"give one strength, or {n_items}, not the shape {np.shape(amount)}"
                )
            amounts[:, index_of(key, names)] += np.asarray(amount, float)
    else:
        amounts = np.asarray(strengths, float)
    if amounts.shape not in ((count,), (n_items, count)):
        expected = f"({count},) or ({n_items}, {count})"
        raise ValueError(f"the strengths must have the shape {expected}, got {amounts.shape}")
    if not np.isfinite(amounts).all():
        raise ValueError("the strengths contain NaN or infinity")
    return np.atleast_2d(amounts)
