"""What the jobs that show the user's results read of those that measured them."""

from typing import Any

import pandas as pd

from liefit.data import storage
from liefit.data.metadata import column_named
from liefit.evaluate.effects import named
from liefit.pipeline.job import Job
from liefit.plots.models import names_of


def stability_of(job: Job) -> pd.DataFrame | None:
    return pd.read_csv(path) if (path := job.input.get("stability")) else None


def covariates_of(job: Job) -> pd.DataFrame | None:
    return pd.read_json(path, orient="table") if (path := job.input.get("covariates")) else None


def effects_of(job: Job) -> pd.DataFrame | None:
    return pd.read_csv(paths[0]) if (paths := job.input.get("effects")) else None


def own_names(job: Job, model: Any) -> list[str]:
    """The user's, or else the fields', or else those of the measures."""
    defaults = None
    if (effects := effects_of(job)) is not None:
        measures = named(effects).measure
        defaults = [measures.get(k, f"transformation {k}") for k in range(len(model.shares_))]
    return names_of(model, job.settings["names"], defaults)


def metadata_of(job: Job) -> tuple[pd.DataFrame, str | None]:
    """With its classes as categories; and the column that colours the items."""
    known = storage.read(job.input.metadata)[1]
    table = pd.DataFrame(known["columns"]).astype(dict.fromkeys(known["classes"], "category"))
    wanted = job.settings["colour_by"]
    return table, column_named(known["columns"], wanted, "the metadata") if wanted else known[
        "label"
    ]
