"""The PCA basis of a dataset."""

from liefit import space, storage
from liefit.pipeline.job import Job
from liefit.pipeline.prepared import Prepared

job = Job(globals())
items = Prepared.read(job.input.dataset).training_items()
basis = space.project(items, int(job.wildcards.n_components), job.site["device"])
storage.write(job.output[0], {"basis": basis})
