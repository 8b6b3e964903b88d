"""One study of double-sparse coding."""

from liefit.io import storage
from liefit_workflow.job import Job
from liefit_workflow.studies.sparse import Effort, run

job = Job(globals())
table, pictures = run(job.wildcards.study, Effort(**job.settings))
storage.write(job.output.pictures, pictures)
job.write_table(table.assign(data="scikit-image's photographs" if pictures else "synthetic"))
