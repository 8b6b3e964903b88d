"""Refuse a fit that does not suit its data or the memory, before any long step."""

from liefit.data.prepared import Prepared
from liefit.data.storage import atomic
from liefit.fitting.stages import Fit, plan
from liefit.pipeline.job import Job
from liefit.pipeline.stages import settings_for

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
settings = settings_for(job.settings, dataset, job.site["device"])
plan(Fit(dataset.training_items(), settings, job.site["memory"]))
with atomic(job.output[0]) as partial:
    partial.write_text(settings.model_dump_json(indent=1), "utf-8")
