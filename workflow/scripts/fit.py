"""The convex stage and the polish."""

import time
from pathlib import Path

from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.fitting.stages import Fit, solve
from liefit.pairs.neighbors import Graph
from liefit.pipeline.job import Job
from liefit.pipeline.stages import read_basis, read_coordinates, settings_for

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
# Named by the code too, so that progress made by another solver is not resumed.
checkpoint = Path(job.output[0]).with_name(f"checkpoint-{job.code}.npz")
settings = settings_for(
    job.settings | {"verbose": True, "checkpoint": checkpoint}, dataset, job.site["device"]
)
fit = Fit(dataset.training_items(), settings, basis=read_basis(job.input.basis))
fit.coordinates = read_coordinates(job.input.coordinates, dataset, settings.device)
fit.graph = Graph.of_shards([storage.read(path)[0] for path in job.input.graph])
start = time.perf_counter()
solve(fit)
seconds = time.perf_counter() - start
job.log.info("Convex stage: %s", fit.span.certificate)
arrays, header = fit.span.to_file()
storage.write(job.output[0], arrays, header | {"seconds": seconds, "recall": fit.recall})
