"""Figure 1, or the figure of its ingredients."""

import pandas as pd
from liefit.pipeline.job import Job
from liefit.plots.recovery import figure1, ingredients
from liefit.plots.style import save

job = Job(globals())
table = pd.concat(map(pd.read_csv, job.input))
save((ingredients if "study" in table else figure1)(table), job.output.pictures, table.data)
job.write_table(table)
