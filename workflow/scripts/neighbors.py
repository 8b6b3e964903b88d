"""The neighbour graph of a dataset."""

from liefit import space, storage
from liefit.pipeline.job import Job
from liefit.pipeline.prepared import Prepared

job = Job(globals())
items = Prepared.read(job.input.dataset).training_items()
basis = storage.read(job.input.basis)[0]["basis"] if job.input.basis else None
count = job.wildcards.n_neighbors
graph = space.connect(items, basis, count if count == "auto" else int(count), job.site["device"])
storage.write(job.output[0], vars(graph))
