"""Read one shard of a source."""

from liefit_workflow.data.shards import decoded, write_shard
from liefit_workflow.job import Job

job = Job(globals())
write_shard(*decoded(job, job.shard), job.output.images, job.output.header)
