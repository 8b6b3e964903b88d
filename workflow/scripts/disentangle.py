"""From the fitted span to the finished model."""

from dataclasses import replace

from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.fitting.span import Span
from liefit.fitting.stages import Fit, choose_axes
from liefit.pipeline.job import Job
from liefit.pipeline.stages import settings_for

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
arrays, header = storage.read(job.input.span)
settings = settings_for(job.settings, dataset, job.site["device"])
fit = Fit(dataset.training_items(), settings, recall=header["recall"])
fit.span = Span.from_file(arrays, header)
choose_axes(fit)
provenance = {"data": dataset.title, "n_samples": dataset.n_train, "stand_in": dataset.stand_in}
replace(fit.model, provenance=provenance, preparation=dataset.preparation).save(job.output[0])
