"""The scaling benchmark."""

import pandas as pd
from liefit.pipeline.job import Job
from liefit.plots.comparisons import scaling
from liefit.plots.style import save

job = Job(globals())
table = pd.concat(map(pd.read_csv, job.input))
save(scaling(table), job.output.pictures, table.data)
job.write_table(table)
