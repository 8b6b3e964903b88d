"""The time and memory of one fit, from images to model."""

import pandas as pd
from liefit.backend.threads import thread_count
from liefit.data.prepared import Prepared
from liefit.evaluate.speed import peak_gigabytes, timed, unit_seconds
from liefit.learner import TransformationLearner
from liefit.pipeline.job import Job

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
images = dataset.floats(slice(dataset.n_train))
learner = TransformationLearner(**{"device": job.site["device"]} | job.settings["learner"])
learner.fit(images)  # compiles

rows = []
for repeat in range(job.settings["repeats"]):
    unit = unit_seconds()
    seconds = timed(lambda: learner.fit(images))[1]
    rows.append({"repeat": repeat, "seconds": seconds, "unit": unit, "units": seconds / unit})
table = pd.DataFrame(rows).assign(peak_gb=peak_gigabytes(), threads=thread_count())
job.log.info("%s", table.to_string(index=False))
job.write_table(table.assign(n_train=len(images), data=dataset.title))
