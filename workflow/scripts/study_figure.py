"""The figure of a study whose parts are tables."""

from importlib import import_module

from liefit.io import storage
from liefit.io.figures import save
from liefit_workflow.job import Job

job = Job(globals())
module, name = job.settings["plot"].split(".")
draw = getattr(import_module(f"liefit_workflow.plots.{module}"), name)
table = job.read_tables()
pictures = [storage.read(path)[0] for path in job.input.get("pictures", ())][:1]
save(draw(table, *pictures), job.output.pictures, table.data)
job.write_table(table)
