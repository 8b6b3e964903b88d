"""A GIF for each transformation."""

import numpy as np
from liefit import WarpLearner, load
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.evaluate.effects import traverse, varied
from liefit.pipeline.findings import own_names, stability_of
from liefit.pipeline.job import Job
from liefit.plots.models import enlarged, titles_of
from liefit.plots.traversals import write_animation
from liefit.warp.editor import CLEAN

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
items = dataset.floats(
    dataset.n_train + varied(dataset.held_out_labels(), 6 if dataset.images[0].size < 20_000 else 3)
)
warp = isinstance(model, WarpLearner)
titles = titles_of(own_names(job, model), stability_of(job))
strengths = np.linspace(-1, 1, 13) * (CLEAN if warp else 3)
with storage.atomic_folder(job.output[0]) as folder:
    for k, strip in enumerate(traverse(model, enlarged(items) if warp else items, strengths)):
        write_animation(strip, folder / f"transformation-{k}.gif", titles[k])
