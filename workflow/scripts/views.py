"""The training images as a warp fit compares them."""

from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.pipeline.job import Job
from liefit.warp.settings import WarpSettings
from liefit.warp.stages import Fit, project

job = Job(globals())
settings = WarpSettings.parse(job.settings | {"device": "cpu"})
fit = Fit(Prepared.read(job.input.dataset).training_items(), settings)
project(fit)
storage.write_array(job.output[0], fit.coordinates)
