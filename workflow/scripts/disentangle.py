"""From the fitted span to the finished model."""

from dataclasses import replace

from liefit import storage
from liefit.fitting import Span
from liefit.model import finish
from liefit.pipeline.job import Job
from liefit.pipeline.prepared import Prepared
from liefit.pipeline.stages import settings_for

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
arrays, header = storage.read(job.input.span)
settings = settings_for(job.settings, dataset, job.site["device"])
model = finish(Span.from_file(arrays, header), dataset.training_items(), settings, header["recall"])
provenance = {"data": dataset.title, "n_samples": dataset.n_train, "stand_in": dataset.stand_in}
replace(model, provenance=provenance, preparation=dataset.preparation).save(job.output[0])
