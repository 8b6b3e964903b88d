"""The files that the stages of a fit hand to one another."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from liefit.backend import Array, to_device
from liefit.backend.streaming import joined, whole
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.fitting.planning import suggested
from liefit.fitting.settings import Settings
from liefit.warp.settings import WarpSettings

# By name, so that a job's hash covers the stages of its own estimator only.
STAGE_MODULES = {None: "liefit.fitting.stages", "warp": "liefit.warp.stages"}


def settings_for(given: dict[str, Any], dataset: Prepared, device: str) -> Any:
    given = {"device": device} | given
    if given.pop("estimator", None):
        return WarpSettings.parse(given)
    return Settings.parse(suggested(dataset.n_train, dataset.item_shape) | given)


def begin(given: dict[str, Any], dataset: Prepared, device: str) -> tuple[Any, Any]:
    """The module of a fit's stages, and the fit with nothing done yet."""
    stages = import_module(STAGE_MODULES[given.get("estimator")])
    settings = settings_for(given, dataset, device)
    return stages, stages.Fit(dataset.training_items(), settings, indices=dataset.training_pairs)


def read_basis(path: str | list[str]) -> np.ndarray | None:
    """None where there is no projection: no file was asked for, or the size called for none."""
    return storage.read(str(path))[0].get("basis") if path else None


def read_coordinates(shards: Sequence[str], dataset: Prepared, device: str) -> Array:
    parts = [part for path in shards if (part := np.load(path, "c")).size]
    rows = np.asarray(joined(parts)) if parts else whole(dataset.training_items().working_rows)
    return to_device(rows, device)
