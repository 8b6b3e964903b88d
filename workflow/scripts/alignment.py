"""Carried landmarks on the wings or their stand-in, and on portraits if those are at hand."""

from pathlib import Path

import pandas as pd
from liefit_workflow.data.leaves import leaves
from liefit_workflow.data.receipts import read_receipt
from liefit_workflow.data.sources import WINGS
from liefit_workflow.job import Job
from liefit_workflow.studies import alignment

job = Job(globals())
data_dir = Path(job.site["data_dir"])
n_sources = job.settings["n_sources"]
if read_receipt(job.input.receipt)["stand_in"]:
    title, data = WINGS.stand_in_title, leaves(job.settings["n_leaves"], job.settings["seed"])
else:
    title, data = WINGS.title, alignment.read_wings(WINGS.paths(data_dir))
rows = alignment.compare(*data, n_sources, job.settings["seed"], job.site["device"])
tables = [pd.DataFrame(rows).assign(data=title)]
if job.settings["portraits"]:
    data = alignment.read_portraits(data_dir / "portraits")
    errors = {"no alignment": alignment.unaligned(*data, n_sources)}
    errors["liefit"] = alignment.by_aligner(*data, n_sources, features="pretrained")
    table = pd.DataFrame(errors.values(), pd.Index(errors, name="method")).reset_index()
    tables.append(table.assign(case="portraits", data="YouTube Faces, with Udacity's landmarks"))
job.write_table(pd.concat(tables))
