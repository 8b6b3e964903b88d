"""The fits of a sweep, side by side."""

import pandas as pd
from liefit import load
from liefit.data.prepared import Prepared
from liefit.evaluate.effects import traverse, varied
from liefit.pipeline.job import Job
from liefit.plots import comparisons
from liefit.plots.style import save

job = Job(globals())
table = pd.concat(map(pd.read_csv, job.input.scores)).assign(setting=job.settings["labels"])
strips = []
for path, dataset in zip(job.input.models, map(Prepared.read, job.input.datasets), strict=True):
    if len(dataset.item_shape) > 1:
        items = dataset.floats(dataset.n_train + varied(dataset.held_out_labels(), 3))
        strips.append(traverse(load(path), items, comparisons.SWEEP_STRENGTHS))
save(comparisons.sweep(table, strips), job.output.pictures, table.data)
job.write_table(table)
