"""A classifier's error with and without variations of its few examples."""

import numpy as np
import pandas as pd
from liefit import load
from liefit.io.figures import save
from liefit_workflow.job import Job
from liefit_workflow.plots import comparisons
from liefit_workflow.studies.classifiers import usefulness

job = Job(globals())
model = load(job.input.model).as_framed()
dataset = job.dataset
test = (dataset.held_out(), dataset.held_out_labels())
tables = []
for seed in range(job.settings["n_seeds"]):
    rng = np.random.default_rng([job.settings["seed"], seed])
    chosen = rng.permutation(dataset.n_train)[: job.settings["n_labelled"]]
    labelled = (dataset.floats(chosen), dataset.labels[chosen])
    count = job.settings["n_variations"]
    errors = usefulness(model, labelled, test, count, rng)
    tables.append(errors.assign(seed=seed, n_labelled=len(chosen), n_variations=count))
table = pd.concat(tables).assign(data=dataset.title)
save(comparisons.usefulness(table), job.output.pictures, [dataset.title])
job.write_table(table)
