"""One method's carried landmarks or masks on one collection, against the true ones."""

from pathlib import Path

from liefit_workflow.data.annotated import Annotated, read_collection, read_wings
from liefit_workflow.data.leaves import leaves
from liefit_workflow.data.receipts import read_receipt
from liefit_workflow.data.sources import WINGS
from liefit_workflow.job import Job
from liefit_workflow.studies import alignment

job = Job(globals())
data_dir = Path(job.site["data_dir"])
if folder := job.settings["folder"]:
    title, data = folder, read_collection(data_dir / folder)
elif read_receipt(job.input.receipt)["stand_in"]:
    title = WINGS.stand_in_title
    data = Annotated(*leaves(job.settings["n_leaves"], job.settings["seed"]))
else:
    title, data = WINGS.title, read_wings(WINGS.paths(data_dir))
table = alignment.measure(data, job.wildcards.method, job.settings["n_sources"], job.site["device"])
table.insert(0, "data", title)
job.write_table(table)
