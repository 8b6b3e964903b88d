"""The convex stage and the polish."""

from liefit import storage
from liefit.fitting import fit_span
from liefit.neighbors import Graph
from liefit.pairs import pair_indices
from liefit.pipeline.job import Job
from liefit.pipeline.prepared import Prepared
from liefit.settings import Settings

job = Job(globals())
settings = Settings.parse(job.settings)
items = Prepared.read(job.input.dataset).training_items()
basis = storage.read(job.input.basis)[0]["basis"] if job.input.basis else None
graph = Graph(**storage.read(job.input.graph)[0])
span = fit_span(items, basis, pair_indices(graph, settings.n_neighbors, settings.step), settings)
job.log.info("Convex stage: %s", span.certificate)
storage.write(job.output[0], *span.to_file())
