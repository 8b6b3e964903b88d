"""Refuse a fit that does not suit its data or the memory, before any long step."""

from liefit.data.prepared import Prepared
from liefit.data.storage import atomic
from liefit.pipeline.job import Job
from liefit.pipeline.stages import begin

job = Job(globals())
stages, fit = begin(job.settings, Prepared.read(job.input.dataset), job.site["device"])
fit.room = job.site["memory"]
stages.plan(fit)
with atomic(job.output[0]) as partial:
    partial.write_text(
        fit.settings.model_dump_json(exclude={"disentangle", "n_reference"}), "utf-8"
    )
