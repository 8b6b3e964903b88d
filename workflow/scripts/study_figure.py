"""The figure of a study whose parts are tables."""

import pandas as pd
from liefit.pipeline.job import Job
from liefit.plots.comparisons import augmentation
from liefit.plots.recovery import regimes
from liefit.plots.style import save

job = Job(globals())
table = pd.concat(map(pd.read_csv, job.input))
save((regimes if "varied" in table else augmentation)(table), job.output.pictures, table.data)
job.write_table(table)
