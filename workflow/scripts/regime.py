"""The paper's algorithm on three generators, with one thing varied."""

from liefit_workflow.job import Job
from liefit_workflow.studies.recovery import regime

job = Job(globals())
table = regime(job.dataset.images, job.wildcards.varied, **job.settings)
job.write_table(table.assign(data=job.dataset.title))
