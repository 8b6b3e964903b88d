"""One figure of double-sparse coding."""

import pandas as pd
from liefit.data import storage
from liefit.pipeline.job import Job
from liefit.plots.sparse import FIGURES
from liefit.plots.style import save

job = Job(globals())
table = pd.concat(map(pd.read_csv, job.input.tables))
pictures = storage.read(job.input.pictures[0])[0]
save(FIGURES[job.wildcards.topic](table, pictures), job.output.pictures, table.data)
job.write_table(table)
