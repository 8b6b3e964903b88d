"""The waits of `liefit label`: for the first of many large pictures, and for proposals."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from liefit_workflow.data.leaves import leaves
from liefit_workflow.job import Job
from liefit_workflow.studies import labelling_speed as study
from liefit_workflow.studies.speed import unit_seconds

job = Job(globals())
scale, repeats, device = job.settings["scale"], job.settings["repeats"], job.site["device"]
count, many = (max(repeats + 3, round(scale * full)) for full in (40, 500))
large = (round(6000 * scale**0.5), round(4000 * scale**0.5))
images, truth = leaves(count, seed=0)
with TemporaryDirectory() as scratch:
    study.write_photos(folder := Path(scratch, "large"), images[: study.N_DISTINCT], many, large)
    work = f"the first of {many} pictures of {large[0]} × {large[1]}"
    rows = [(work, study.first_picture(folder, large, device)) for _ in range(repeats)]
    study.write_photos(folder := Path(scratch, "small"), images, count, (800, 600))
    rows += study.rounds(folder, 2 * truth + 0.5, repeats, device)
table = pd.DataFrame(rows, columns=["work", "seconds"])
medians = table.groupby("work", sort=False, as_index=False).median()
job.write_table(medians.assign(unit=unit_seconds(), data="drawn leaves"))
