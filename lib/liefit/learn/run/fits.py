"""A fit of a prepared dataset by either estimator, and the files that it leaves."""

import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from liefit.io import storage
from liefit.io.prepared import Prepared
from liefit.learn.linear.planning import suggested
from liefit.learn.linear.settings import Settings
from liefit.learn.warp.settings import WarpSettings

# They are imported by name, so that a job waits for those of its own estimator only.
STAGE_MODULES = {None: "liefit.learn.linear.stages", "warp": "liefit.learn.warp.stages"}


def settings_for(given: dict[str, Any], dataset: Prepared, device: str) -> Any:
    given = {"device": device} | given
    if given.pop("estimator", None):
        return WarpSettings.parse(given)
    return Settings.parse(suggested(dataset.n_train, dataset.item_shape) | given)


def begin(given: dict[str, Any], dataset: Prepared, device: str) -> tuple[Any, Any]:
    """Return the module of a fit's stages, and the fit with nothing done yet."""
    stages = import_module(STAGE_MODULES[given.get("estimator")])
    settings = settings_for(given, dataset, device)
    return stages, stages.Fit(dataset.training_items(), settings, indices=dataset.training_pairs)


def solve(stages: Any, fit: Any, path: storage.PathLike) -> None:
    """Find the span of the transformations, and save it."""
    start = time.perf_counter()
    stages.solve(fit)
    noted = {"seconds": time.perf_counter() - start, "recall": fit.recall, "warnings": fit.warnings}
    arrays, header = fit.span.to_file()
    storage.write(path, arrays, header | noted)


def choose_axes(stages: Any, fit: Any, dataset: Prepared, path: Path) -> None:
    """Choose the axes within the span, and save the model."""
    stages.choose_axes(fit)
    provenance = {"data": dataset.title, "n_samples": dataset.n_train, "stand_in": dataset.stand_in}
    save(replace(fit.model, provenance=provenance, preparation=dataset.preparation), path)


def save(model: Any, path: Path) -> None:
    """Save a model, with its settings beside it."""
    model.save(path)
    storage.write_text(path.with_name("settings.json"), model.settings.model_dump_json(indent=1))
