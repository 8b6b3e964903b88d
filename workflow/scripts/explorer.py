"""The page on which to try each transformation."""

import numpy as np
import pandas as pd
from liefit import load
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.pipeline.job import Job
from liefit.plots.explorer import explorer

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
pairs = storage.read(job.input.span)[0]["indices"]
verdict = pd.read_csv(job.input.score).verdict[0]
page = explorer(
    model, dataset, pairs, pd.read_csv(job.input.effects), np.load(job.input.coordinates), verdict
)
with storage.atomic(job.output[0]) as partial:
    partial.write_text(page, "utf-8")
