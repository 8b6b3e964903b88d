"""The page on which to try each transformation."""

import numpy as np
import pandas as pd
from liefit import load
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.pipeline.findings import covariates_of, effects_of, metadata_of, own_names, stability_of
from liefit.pipeline.job import Job
from liefit.plots.explorer import explorer

job = Job(globals())
model = load(job.input.model)
metadata, colouring = metadata_of(job)
page = explorer(
    model,
    Prepared.read(job.input.dataset),
    storage.read(job.input.span)[0]["indices"],
    effects_of(job),
    np.load(job.input.coordinates),
    pd.read_csv(job.input.score).verdict[0],
    names=None if hasattr(model, "names_") else own_names(job, model),
    stability=stability_of(job),
    covariates=covariates_of(job),
    metadata=metadata,
    colour_by=colouring,
    colours=job.settings["colours"],
    paths=(job.settings["model"], job.settings["images"]),
)
with storage.atomic(job.output[0]) as partial:
    partial.write_text(page, "utf-8")
