"""The convex stage and the polish."""

from pathlib import Path

from liefit.io import storage
from liefit.learn.pairs.neighbors import Graph
from liefit.learn.run import fits
from liefit_workflow.job import Job
from liefit_workflow.stages import read_basis, read_coordinates

job = Job(globals())
# Named by the code too, so that progress made by another solver is not resumed.
checkpoint = Path(job.output[0]).with_name(f"checkpoint-{job.task.cause['code']}.npz")
given = job.settings | {"verbose": True, "checkpoint": checkpoint}
stages, fit = fits.begin(given, job.dataset, job.site["device"])
stages.plan(fit)
fit.basis = read_basis(job.input.basis)
fit.coordinates = read_coordinates(job.input.coordinates, job.dataset, fit.settings.device)
if job.input.graph:
    fit.graph = Graph.from_shards([storage.read(path)[0] for path in job.input.graph])
fits.solve(stages, fit, job.output[0])
job.log.info("Convex stage: %s", fit.span.certificate)
