"""A fit's held-out score, beside the certificate of its convex stage."""

from dataclasses import asdict

import pandas as pd
from liefit.loading import load
from liefit.pipeline.job import Job
from liefit.pipeline.prepared import Prepared

job = Job(globals())
model, dataset = load(job.input.model), Prepared.read(job.input.dataset)
certificate = asdict(model.certificate_) if model.certificate_ else {}
row = {"fit": job.wildcards.fit, "score": model.score(dataset.held_out())}
row |= {f"convex_{name}": value for name, value in certificate.items()}
job.write_table(pd.DataFrame([row | {"n_train": dataset.n_train, "data": dataset.title}]))
