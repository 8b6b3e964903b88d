"""Several tables as one."""

import pandas as pd
from liefit.pipeline.job import Job

job = Job(globals())
job.write_table(pd.concat(map(pd.read_csv, job.input)))
