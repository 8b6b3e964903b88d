"""A fit's held-out score and verdict, beside the certificate of its convex stage."""

import pandas as pd
from liefit import storage
from liefit.evaluate.verdict import verdict
from liefit.loading import load
from liefit.pipeline.job import Job
from liefit.pipeline.prepared import Prepared
from liefit.streaming import HELD_VALUES

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
arrays, header = storage.read(job.input.span)
held_out = dataset.held_out(HELD_VALUES // model.n_features_in_)
row = {"fit": job.wildcards.fit, "family": model.model_.generators.family.name}
row |= verdict(model, dataset.training_items().rows, arrays["indices"], held_out)
row |= {f"convex_{name}": value for name, value in (header["certificate"] or {}).items()}
row |= {"seconds": header["seconds"], "recall": model.recall_, "n_train": dataset.n_train}
job.write_table(pd.DataFrame([row | {"data": dataset.title}]))
