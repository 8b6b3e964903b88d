"""Refuse a fit that does not suit its data or the memory, before any long step."""

from liefit.pipeline.job import Job
from liefit.pipeline.prepared import Prepared
from liefit.pipeline.stages import settings_for
from liefit.planning import require_room
from liefit.storage import atomic

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
settings = settings_for(job.settings, dataset, job.site["device"])
require_room(settings, dataset.n_train, dataset.item_shape, job.site["memory"])
with atomic(job.output[0]) as partial:
    partial.write_text(settings.model_dump_json(indent=1), "utf-8")
