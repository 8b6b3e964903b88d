"""How much a person's corrections in `liefit label` improve the rest of one collection."""

from liefit_workflow.data.annotated import collection_of
from liefit_workflow.job import Job
from liefit_workflow.studies import labelling

job = Job(globals())
title, data = collection_of(job)
table = labelling.measure(data, job.site["device"])
table.insert(0, "data", title)
job.write_table(table)
