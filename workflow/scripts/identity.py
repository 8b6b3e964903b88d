"""How often each traversal changes what a classifier reads, at one amount of change."""

from functools import partial

import numpy as np
import pandas as pd
from liefit import load
from liefit.io import storage
from liefit.learn.linear.axes import STRENGTH_UNIT
from liefit_workflow.baselines.pca import PcaTraversals
from liefit_workflow.job import Job
from liefit_workflow.studies.classifiers import identity_changes, reader, repeated

job = Job(globals())
model = load(job.input.model).as_framed()
dataset = job.dataset
train = dataset.floats(slice(dataset.n_train))
images = dataset.held_out(300)
read = reader(train, dataset.labels[: dataset.n_train])
pca = PcaTraversals(train, len(model.shares_))
distance = job.settings["strength"] * STRENGTH_UNIT * pca.spread

rows = []
for method, mover in (("liefit", model), ("PCA", pca)):
    for k in range(len(model.shares_)):
        ways = (partial(mover.apply, k=k, strength=step) for step in (-0.5, 0.5))
        paths = (repeated(way, images, 40) for way in ways)
        row = {"method": method, "direction": k} | identity_changes(paths, read, distance)
        rows.append(row | {"confident": read.confident(dataset.held_out())})
for seed, path in enumerate(job.input.gans):
    for k, strips in enumerate(storage.read(path)[0]["strips"].swapaxes(1, 2) / 255):
        halves = (strips[len(strips) // 2 :], strips[len(strips) // 2 :: -1])
        row = {"method": "InfoGAN", "seed": seed, "direction": k}
        row |= identity_changes(halves, read, distance)
        rows.append(row | {"confident": read.confident(halves[0][0])})
accuracy = np.mean(read(dataset.held_out()) == dataset.held_out_labels())
table = pd.DataFrame(rows).assign(distance=distance, classifier_accuracy=accuracy)
table["data"] = dataset.title
job.write_table(table)
