"""A small network's error with each kind of augmentation, on one dataset."""

import pandas as pd
from liefit import load
from liefit_workflow.job import Job
from liefit_workflow.studies.augmentation import errors

job = Job(globals())
model = load(job.input.model).as_framed()
if not any(job.dataset.labels):
    raise ValueError(f"augmentation.fits: the images of {job.wildcards.fit} have no labels")
table = pd.DataFrame(errors(model, job.dataset, **job.settings))
job.write_table(table.assign(n_labelled=job.settings["n_labelled"], data=job.dataset.title))
