"""One figure of double-sparse coding."""

from liefit.data import storage
from liefit.report.style import save
from liefit_workflow.job import Job
from liefit_workflow.plots.sparse import FIGURES

job = Job(globals())
table = job.read_tables()
pictures = storage.read(job.input.pictures[0])[0]
save(FIGURES[job.wildcards.topic](table, pictures), job.output.pictures, table.data)
job.write_table(table)
