"""Several tables as one."""

from liefit_workflow.job import Job

job = Job(globals())
job.write_table(job.read_tables())
