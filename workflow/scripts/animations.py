"""A GIF for each transformation."""

import numpy as np
from liefit import storage
from liefit.evaluate.effects import traverse, varied
from liefit.loading import load
from liefit.pipeline.job import Job
from liefit.pipeline.prepared import Prepared
from liefit.plots.traversals import write_animation

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
items = dataset.floats(dataset.n_train + varied(dataset.held_out_labels(), 6))
with storage.atomic_folder(job.output[0]) as folder:
    for k, strip in enumerate(traverse(model, items, np.linspace(-3, 3, 13))):
        write_animation(strip, folder / f"transformation-{k}.gif")
