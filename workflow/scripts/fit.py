"""The convex stage and the polish."""

from functools import partial
from pathlib import Path

from liefit import storage
from liefit.evaluate.speed import timed
from liefit.fitting import fit_span
from liefit.neighbors import Graph
from liefit.pairs import pair_indices
from liefit.pipeline.job import Job
from liefit.pipeline.prepared import Prepared
from liefit.pipeline.stages import read_basis, read_coordinates, settings_for
from liefit.planning import family_name

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
# Named by the code too, so that progress made by another solver is not resumed.
checkpoint = Path(job.output[0]).with_name(f"checkpoint-{job.code}.npz")
settings = settings_for(
    job.settings | {"verbose": True, "checkpoint": checkpoint}, dataset, job.site["device"]
)
graph = Graph.of_shards([storage.read(path)[0] for path in job.input.graph])
indices = pair_indices(graph, settings.n_neighbors, settings.step)

# For the local family, a projection serves only to find neighbours.
projected = family_name(settings, dataset.item_shape) != "local"
x = read_coordinates(job.input.coordinates if projected else [], dataset, settings.device)
basis = read_basis(job.input.basis) if projected else None
span, seconds = timed(partial(fit_span, x, basis, dataset.item_shape, indices, settings))
job.log.info("Convex stage: %s", span.certificate)
arrays, header = span.to_file()
storage.write(job.output[0], arrays, header | {"seconds": seconds, "recall": graph.recall})
