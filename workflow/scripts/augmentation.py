"""A small network's error with each kind of augmentation, on one dataset."""

import pandas as pd
from liefit import WarpLearner, load
from liefit.data.prepared import Prepared
from liefit.evaluate.augmentation import errors
from liefit.pipeline.job import Job

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
if not isinstance(model, WarpLearner) or not any(dataset.labels):
    raise ValueError(
        f"augmentation.fits: {job.wildcards.fit} must be a warp fit of labelled images"
    )
table = pd.DataFrame(errors(model, dataset, **job.settings))
job.write_table(table.assign(n_labelled=job.settings["n_labelled"], data=dataset.title))
