"""The files that the stages of a fit hand to one another."""

from collections.abc import Sequence

import numpy as np
from liefit.backend import Array, to_device
from liefit.backend.streaming import joined, whole
from liefit.io import storage
from liefit.io.prepared import Prepared


def read_basis(path: str | list[str]) -> np.ndarray | None:
    """Return the basis, or None if no projection was asked for or the size called for none."""
    return storage.read(str(path))[0].get("basis") if path else None


def read_coordinates(shards: Sequence[str], dataset: Prepared, device: str) -> Array:
    parts = [part for path in shards if (part := np.load(path, "c")).size]
    rows = np.asarray(joined(parts)) if parts else whole(dataset.training_items().working_rows)
    return to_device(rows, device)
