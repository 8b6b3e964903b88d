"""Kernel fields on a curve and a torus, and the two-body rotation."""

from liefit.evaluate import manifolds
from liefit.pipeline.job import Job
from liefit.plots.recovery import fields
from liefit.plots.style import save

job = Job(globals())
table, arrows = manifolds.fields(job.settings["seed"])
save(fields(table, arrows), job.output.pictures, ["synthetic"])
job.write_table(table.assign(data="synthetic"))
job.write_table(
    manifolds.two_body(job.settings["seed"]).assign(data="synthetic"), job.output.two_body
)
