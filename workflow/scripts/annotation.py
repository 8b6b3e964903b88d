"""One method's carried landmarks or masks on one collection, against the true ones."""

from liefit_workflow.data.annotated import collection_of
from liefit_workflow.job import Job
from liefit_workflow.studies import alignment

job = Job(globals())
title, data = collection_of(job)
table = alignment.measure(data, job.wildcards.method, job.settings["n_sources"], job.site["device"])
table.insert(0, "data", title)
job.write_table(table)
