"""A linear reading of a smile, from the source's labels. No fit sees it."""

import numpy as np
from liefit.backend.streaming import HELD_VALUES
from liefit.io import storage
from liefit_workflow.data.sources import SMILING
from liefit_workflow.job import Job
from liefit_workflow.studies.classifiers import linear_probe

job = Job(globals())
dataset = job.dataset
known = np.flatnonzero(dataset.labels[: dataset.n_train] != "")
known = known[: 2 * HELD_VALUES // dataset.images[0].size]
arrays = {}
header = {}
if len(set(dataset.labels[known])) == 2:
    rows = dataset.floats(known).reshape(len(known), -1)
    weights, offset = linear_probe(rows, dataset.labels[known] == SMILING)
    guesses = dataset.held_out().reshape(-1, len(weights)) @ weights + offset > 0
    right = guesses == (dataset.held_out_labels() == SMILING)
    arrays = {"weights": weights}
    header = {"accuracy": float(right.mean())}
job.log.info("Smile probe: %s", header or "none, as the faces have no labels")
storage.write(job.output[0], arrays, header)
