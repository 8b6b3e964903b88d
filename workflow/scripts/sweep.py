"""The fits of a sweep, side by side."""

import pandas as pd
from liefit.pipeline.job import Job
from liefit.plots import comparisons
from liefit.plots.style import save

job = Job(globals())
table = pd.concat(map(pd.read_csv, job.input)).assign(setting=job.settings["labels"])
save(comparisons.sweep(table), job.output.pictures, table.data)
job.write_table(table)
