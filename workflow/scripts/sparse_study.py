"""One study of double-sparse coding."""

from liefit.data import storage
from liefit.evaluate.sparse import Effort, run
from liefit.pipeline.job import Job

job = Job(globals())
table, pictures = run(job.wildcards.study, Effort(**job.settings))
storage.write(job.output.pictures, pictures)
job.write_table(table.assign(data="scikit-image's photographs" if pictures else "synthetic"))
