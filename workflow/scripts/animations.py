"""A GIF for each transformation."""

import numpy as np
from liefit import load
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.evaluate.effects import traverse, varied
from liefit.pipeline.job import Job
from liefit.plots.traversals import write_animation

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
items = dataset.floats(dataset.n_train + varied(dataset.held_out_labels(), 6))
with storage.atomic_folder(job.output[0]) as folder:
    for k, strip in enumerate(traverse(model, items, np.linspace(-3, 3, 13))):
        write_animation(strip, folder / f"transformation-{k}.gif")
