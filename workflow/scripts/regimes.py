"""The paper's algorithm on three generators, with one thing varied."""

from liefit.data.prepared import Prepared
from liefit.evaluate.recovery import regime
from liefit.pipeline.job import Job

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
table = regime(dataset.images, job.wildcards.varied, **job.settings)
job.write_table(table.assign(data=dataset.title))
