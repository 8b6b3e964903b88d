"""Every method on one subset of faces, for each recipe of Figure 1."""

from functools import partial

import pandas as pd
from liefit_workflow.job import Job
from liefit_workflow.studies.recovery import compare
from liefit_workflow.studies.rivals import RIVALS

job = Job(globals())
seed = int(job.wildcards.seed)
compare(job.dataset.images, ["liefit"], recipe="one", seed=0, n_faces=2, size=8)  # compiles
methods = [*RIVALS, "liefit"]
run = partial(compare, job.dataset.images, methods, seed=seed, **job.settings)
tables = [run(recipe=recipe) for recipe in ("one", "three", "hard")]
job.write_table(pd.concat(tables).assign(data=job.dataset.title))
