"""One of the steps that `liefit learn` takes after the fit."""

from importlib import import_module

from liefit_workflow.job import Job
from liefit_workflow.learning.options import Options
from liefit_workflow.learning.run import Run

job = Job(globals())
step = getattr(import_module("liefit_workflow.learning.steps"), job.settings["step"])
step(Run(Options.read(job.site["options"])))
