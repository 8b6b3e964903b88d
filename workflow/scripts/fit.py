"""The convex stage and the polish."""

import time
from pathlib import Path

from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.pairs.neighbors import Graph
from liefit.pipeline.job import Job
from liefit.pipeline.stages import begin, read_basis, read_coordinates

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
# Named by the code too, so that progress made by another solver is not resumed.
checkpoint = Path(job.output[0]).with_name(f"checkpoint-{job.code}.npz")
given = job.settings | {"verbose": True, "checkpoint": checkpoint}
stages, fit = begin(given, dataset, job.site["device"])
if "estimator" not in given:
    fit.basis = read_basis(job.input.basis)
if job.input.graph or "estimator" not in given:
    fit.coordinates = read_coordinates(job.input.coordinates, dataset, fit.settings.device)
if job.input.graph:
    fit.graph = Graph.of_shards([storage.read(path)[0] for path in job.input.graph])

start = time.perf_counter()
stages.solve(fit)
seconds = time.perf_counter() - start
job.log.info("Convex stage: %s", fit.span.certificate)
arrays, header = fit.span.to_file()
storage.write(
    job.output[0], arrays, header | {"seconds": seconds, "recall": fit.recall, "doubts": fit.doubts}
)
