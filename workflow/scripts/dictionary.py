"""A double-sparse dictionary of the user's own data: of 8 × 8 patches, or of its vectors."""

import numpy as np
import pandas as pd
from liefit.data.prepared import Prepared
from liefit.pipeline.job import Job
from liefit.plots.sparse import atoms
from liefit.plots.style import save
from liefit.sparse.coder import DoubleSparseCoder
from liefit.sparse.patches import random_patches

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
rng = np.random.default_rng(0)
train = dataset.floats(slice(min(dataset.n_train, 10_000)))
test = dataset.held_out()
if len(dataset.item_shape) > 1:
    train, test = (random_patches(x, min(8, *x.shape[1:3]), 12_000, rng) for x in (train, test))
sparsity = job.settings["atom_sparsity"] and min(job.settings["atom_sparsity"], train[0].size)
coder = DoubleSparseCoder(**job.settings | {"atom_sparsity": sparsity}).fit(train)
coder.save(job.output.model)
row = {
    "dictionary": "Double-sparse",
    "stored_values": coder.atoms_.nnz,
    "explained": coder.score(test),
}
figure = atoms(
    pd.DataFrame([row]), {"Double-sparse": coder.components_.reshape(-1, *train.shape[1:])}
)
save(figure, [job.output.picture], [dataset.title])
