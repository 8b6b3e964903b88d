"""One shard of a dataset's neighbour graph."""

from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.pairs import space
from liefit.pipeline.job import Job
from liefit.pipeline.stages import read_coordinates

job = Job(globals())
x = read_coordinates(job.input.coordinates, Prepared.read(job.input.dataset), job.site["device"])
count = job.wildcards.n_neighbors
graph = space.connect(x, count if count == "auto" else int(count), job.wildcards.search, job.shard)
storage.write(job.output[0], vars(graph))
