"""A double-sparse dictionary of the user's own data: of 8 × 8 patches, or of its vectors."""

import numpy as np
import pandas as pd
from liefit.io.figures import save
from liefit.sparse.coder import DoubleSparseCoder
from liefit_workflow.job import Job
from liefit_workflow.plots.sparse import atoms
from liefit_workflow.studies.patches import random_patches

job = Job(globals())
dataset = job.dataset
rng = np.random.default_rng(0)
train = dataset.floats(slice(min(dataset.n_train, 10_000)))
test = dataset.held_out()
if len(dataset.item_shape) > 1:
    train, test = (random_patches(x, min(8, *x.shape[1:3]), 12_000, rng) for x in (train, test))
sparsity = job.settings["atom_sparsity"] and min(job.settings["atom_sparsity"], train[0].size)
coder = DoubleSparseCoder(**job.settings | {"atom_sparsity": sparsity}).fit(train)
coder.save(job.output.model)
name = "Double-sparse"
row = {"dictionary": name, "stored_values": coder.atoms_.nnz, "explained": coder.score(test)}
figure = atoms(pd.DataFrame([row]), {name: coder.components_.reshape(-1, *train.shape[1:])})
save(figure, [job.output.picture], [dataset.title])
