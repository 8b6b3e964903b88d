"""Each transformation's effect on each measure."""

from functools import partial

from liefit import load
from liefit.io import storage
from liefit.learn.report.effects import held_out_effects
from liefit_workflow.job import Job
from liefit_workflow.studies.measures import measured

job = Job(globals())
probe = storage.read(str(job.input.probe))[0].get("weights") if job.input.probe else None
measure = partial(measured, kind=job.dataset.measures, probe=probe)
model = load(job.input.model).as_framed()
job.write_table(held_out_effects(model, job.dataset, job.settings["n_measured"], measure))
