"""Errors against sample size and noise, and with each ingredient changed."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from liefit_workflow.job import Job
from liefit_workflow.studies.recovery import compare
from liefit_workflow.studies.rivals import INGREDIENTS

job = Job(globals())
study = job.wildcards.study
run: Callable[..., pd.DataFrame] = partial(compare, job.dataset.images, **job.settings)
both = ["Convex+Gradient", "liefit"]
if study == "samples":
    counts = (max(1, round(share * job.settings["n_faces"])) for share in (0.2, 0.4, 1, 2))
    table = pd.concat(run(both, recipe="one", n_faces=count) for count in counts)
elif study == "noise":
    table = pd.concat(
        run([*both, "WarpLearner's field"] if noise == 1e-2 else both, recipe="one", noise=noise)
        for noise in (1e-4, 1e-3, 1e-2)
    )
else:
    size = job.settings["size"]
    if study == "other" and size % 2 == 0:
        size -= 1  # this study needs an odd size
    table = run(INGREDIENTS[study], recipe=study, size=size)
    study = "ingredients"
job.write_table(table.assign(study=study, data=job.dataset.title))
