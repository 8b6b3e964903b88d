"""The training items, as they are compared."""

import numpy as np
from liefit.backend import to_numpy
from liefit.io import storage
from liefit.learn.run.fits import begin
from liefit_workflow.job import Job

job = Job(globals())
stages, fit = begin(job.settings, job.dataset, job.site["device"])
stages.project(fit)
projected = fit.basis is not None
storage.write(job.output.basis, {"basis": fit.basis} if projected else {})
storage.write_array(job.output.coordinates, to_numpy(fit.coordinates) if projected else np.empty(0))
