"""A fit's held-out score and verdict, beside the certificate of its convex stage."""

import numpy as np
import pandas as pd
from liefit import load
from liefit.backend.streaming import HELD_VALUES
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.data.splitting import among
from liefit.evaluate.verdict import verdict
from liefit.pipeline.job import Job

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
arrays, header = storage.read(job.input.span)
held_out = dataset.held_out(HELD_VALUES // model.n_features_in_)
family = "warp" if hasattr(model, "kinds_") else model.model_.generators.family.name
row = {"fit": job.wildcards.fit, "family": family}
pairs = among(dataset.held_out_pairs, np.arange(len(held_out)))
stable = pd.read_csv(job.input.stability).stable.tolist() if job.input.stability else None
row |= verdict(
    model,
    dataset.training_items().rows,
    arrays["indices"],
    held_out,
    pairs,
    header["doubts"],
    stable,
)
row |= {f"convex_{name}": value for name, value in (header["certificate"] or {}).items()}
row |= {"seconds": header["seconds"], "recall": model.recall_, "n_train": dataset.n_train}
job.write_table(pd.DataFrame([row | {"data": dataset.title}]))
