"""Every method on one subset of faces, for each recipe of Figure 1."""

import pandas as pd
from liefit.data.prepared import Prepared
from liefit.evaluate.recovery import compare
from liefit.evaluate.rivals import RIVALS
from liefit.pipeline.job import Job

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
seed = int(job.wildcards.seed)
compare(dataset.images, ["liefit"], recipe="one", seed=0, n_faces=2, size=8)  # compiles
methods = [*RIVALS, "liefit"]
tables = [
    compare(dataset.images, methods, recipe=r, seed=seed, **job.settings)
    for r in ("one", "three", "hard")
]
job.write_table(pd.concat(tables).assign(data=dataset.title))
