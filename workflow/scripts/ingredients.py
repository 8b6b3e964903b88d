"""Errors against sample size and noise, and with each ingredient changed."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from liefit.data.prepared import Prepared
from liefit.evaluate.recovery import compare
from liefit.evaluate.rivals import INGREDIENTS
from liefit.pipeline.job import Job

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
study = job.wildcards.study
run: Callable[..., pd.DataFrame] = partial(compare, dataset.images, **job.settings)
both = ["Convex+Gradient", "liefit"]
if study == "samples":
    counts = (max(1, round(share * job.settings["n_faces"])) for share in (0.2, 0.4, 1, 2))
    table = pd.concat(run(both, recipe="one", n_faces=count) for count in counts)
elif study == "noise":
    table = pd.concat(
        run(both + ["WarpLearner's field"] * (noise == 1e-2), recipe="one", noise=noise)
        for noise in (1e-4, 1e-3, 1e-2)
    )
else:
    size = job.settings["size"] - (study == "other") * (1 - job.settings["size"] % 2)  # odd
    table = run(INGREDIENTS[study], recipe=study, size=size)
    study = "ingredients"
job.write_table(table.assign(study=study, data=dataset.title))
