"""One shard of a dataset's neighbour graph."""

from liefit.io import storage
from liefit.learn.run.fits import begin
from liefit_workflow.job import Job
from liefit_workflow.stages import read_coordinates

job = Job(globals())
stages, fit = begin(job.settings, job.dataset, job.site["device"])
fit.coordinates = read_coordinates(job.input.coordinates, job.dataset, fit.settings.device)
fit.part = job.shard
stages.connect(fit)
storage.write(job.output[0], vars(fit.graph))
