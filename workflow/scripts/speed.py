"""The time and memory of one fit, from images to model."""

import pandas as pd
from liefit.backend.threads import thread_count
from liefit.learn.linear.learner import TransformationLearner
from liefit_workflow.job import Job
from liefit_workflow.studies.speed import peak_gigabytes, timed, unit_seconds

job = Job(globals())
images = job.dataset.floats(slice(job.dataset.n_train))
learner = TransformationLearner(**{"device": job.site["device"]} | job.settings["learner"])
learner.fit(images)  # compiles

rows = []
for repeat in range(job.settings["repeats"]):
    unit = unit_seconds()
    seconds = timed(lambda: learner.fit(images))[1]
    rows.append({"repeat": repeat, "seconds": seconds, "unit": unit, "units": seconds / unit})
table = pd.DataFrame(rows).assign(peak_gb=peak_gigabytes(), threads=thread_count())
job.log.info("%s", table.to_string(index=False))
job.write_table(table.assign(n_train=len(images), data=job.dataset.title))
