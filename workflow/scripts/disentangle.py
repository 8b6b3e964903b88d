"""From the fitted span to the finished model."""

from dataclasses import replace

from liefit import storage
from liefit.fitting import Span
from liefit.model import finish
from liefit.pipeline.job import Job
from liefit.pipeline.prepared import Prepared
from liefit.settings import Settings

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
span = Span.from_file(*storage.read(job.input.span))
model = finish(span, dataset.training_items(), Settings.parse(job.settings | {"verbose": False}))
provenance = {"data": dataset.title, "n_samples": dataset.n_train, "stand_in": dataset.stand_in}
replace(model, provenance=provenance).save(job.output[0])
