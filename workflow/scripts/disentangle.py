"""From the fitted span to the finished model."""

from dataclasses import replace

from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.pipeline.job import Job
from liefit.pipeline.stages import begin

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
arrays, header = storage.read(job.input.span)
stages, fit = begin(job.settings, dataset, job.site["device"])
fit.span = stages.Span.from_file(arrays, header)
fit.recall = header["recall"]
stages.choose_axes(fit)
provenance = {"data": dataset.title, "n_samples": dataset.n_train, "stand_in": dataset.stand_in}
replace(fit.model, provenance=provenance, preparation=dataset.preparation).save(job.output[0])
with storage.atomic(job.output.settings) as partial:
    partial.write_text(fit.settings.model_dump_json(indent=1), "utf-8")
