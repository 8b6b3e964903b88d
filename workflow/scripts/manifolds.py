"""Kernel fields on a curve and a torus, and the two-body rotation."""

from liefit.io.figures import save
from liefit_workflow.job import Job
from liefit_workflow.plots.recovery import fields
from liefit_workflow.studies import manifolds

job = Job(globals())
table, arrows = manifolds.fields(job.settings["seed"])
save(fields(table, arrows), job.output.pictures, ["synthetic"])
job.write_table(table.assign(data="synthetic"))
table = manifolds.two_body(job.settings["seed"])
job.write_table(table.assign(data="synthetic"), job.output.two_body)
