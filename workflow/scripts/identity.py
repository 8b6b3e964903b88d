"""How often each traversal changes what a classifier reads, at one amount of change."""

from functools import partial

import numpy as np
import pandas as pd
from liefit import load
from liefit.baselines.pca import PcaTraversals
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.evaluate.classifiers import identity_changes, reader, repeated
from liefit.fitting.axes import STRENGTH_UNIT
from liefit.pipeline.job import Job

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
train = dataset.floats(slice(dataset.n_train))
images = dataset.held_out(300)
read = reader(train, dataset.labels[: dataset.n_train])
pca = PcaTraversals(train, len(model.shares_))
distance = job.settings["strength"] * STRENGTH_UNIT * pca.spread

rows = []
for method, mover in (("liefit", model), ("PCA", pca)):
    for k in range(len(model.shares_)):
        paths = (
            repeated(partial(mover.apply, k=k, strength=step), images, 40) for step in (-0.5, 0.5)
        )
        rows.append(
            {"method": method, "direction": k}
            | identity_changes(paths, read, distance)
            | {"confident": read.confident(dataset.held_out())}
        )
for seed, path in enumerate(job.input.gans):
    for k, strips in enumerate(storage.read(path)[0]["strips"].swapaxes(1, 2) / 255):
        halves = (strips[len(strips) // 2 :], strips[len(strips) // 2 :: -1])
        rows.append(
            {"method": "InfoGAN", "seed": seed, "direction": k}
            | identity_changes(halves, read, distance)
            | {"confident": read.confident(halves[0][0])}
        )
accuracy = np.mean(read(dataset.held_out()) == dataset.held_out_labels())
table = pd.DataFrame(rows).assign(
    distance=distance, classifier_accuracy=accuracy, data=dataset.title
)
job.write_table(table)
