"""The time and memory of a warp fit, and of one to ten times the images."""

from functools import partial

import pandas as pd
from liefit import WarpLearner
from liefit_workflow.job import Job
from liefit_workflow.studies.scaling import shifted_copies
from liefit_workflow.studies.speed import UNIT_SIZE, peak_gigabytes, timed, unit_seconds

job = Job(globals())
images = job.dataset.images[: job.dataset.n_train]
given = {key: value for key, value in job.settings["learner"].items() if key != "estimator"}
learner = WarpLearner(**{"device": job.site["device"]} | given)
learner.fit(images[:500])  # compiles
scale = job.settings["scale"]
unit = unit_seconds(max(400, int(min(1, scale) * UNIT_SIZE)))

rows = []
for count in [len(images)] * job.settings["repeats"] + [int(len(images) * (1 + 9 * scale))]:
    grown = shifted_copies(images, count)
    seconds = timed(partial(learner.fit, grown))[1]
    row = {"n_train": count, "seconds": seconds, "units": seconds / unit}
    rows.append(row | {"peak_gb": peak_gigabytes()})
job.write_table(pd.DataFrame(rows).assign(unit=unit, data=job.dataset.title))
