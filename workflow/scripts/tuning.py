"""Each rival's one setting over its grid, on a seed that no figure uses."""

import pandas as pd
from liefit.data.prepared import Prepared
from liefit.evaluate.recovery import tune
from liefit.pipeline.job import Job

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
tables = (tune(dataset.images, recipe=recipe, **job.settings) for recipe in ("one", "three"))
job.write_table(pd.concat(tables).assign(data=dataset.title))
