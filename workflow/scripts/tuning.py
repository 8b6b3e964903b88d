"""Each rival's one setting over its grid, on a seed that no figure uses."""

import pandas as pd
from liefit_workflow.job import Job
from liefit_workflow.studies.recovery import tune

job = Job(globals())
tables = (tune(job.dataset.images, recipe=recipe, **job.settings) for recipe in ("one", "three"))
job.write_table(pd.concat(tables).assign(data=job.dataset.title))
