"""A sheet of held-out items moved along each transformation."""

import numpy as np
import pandas as pd
from liefit import load
from liefit.data.prepared import Prepared
from liefit.evaluate.effects import clearest, named, traverse, varied
from liefit.pipeline.job import Job
from liefit.plots.style import save
from liefit.plots.traversals import effect_titles, traversal_sheet, vector_sheet

job = Job(globals())
model = load(job.input.model)
score = pd.read_csv(job.input.score).iloc[0]
datasets = [Prepared.read(path) for path in job.input.datasets]
tables = [pd.read_csv(path) for path in job.input.effects]
vectors = len(model.item_shape_) == 1
reach = job.settings["strength"]
n_rows = 40 if vectors else job.settings["n_rows"]

shown = [
    dataset.floats(dataset.n_train + varied(dataset.held_out_labels(), count))
    for dataset, count in zip(datasets, (n_rows, max(1, n_rows // 2)), strict=False)
]
strengths = np.linspace(-reach, reach, 2 * job.settings["n_steps"] + 1)
strips = traverse(model, np.concatenate(shown), strengths)
names = named(tables[0])
kept = list(range(len(strips)))
if len(picked := clearest(tables[0], job.settings["show"])):
    names = picked
    kept = list(picked.index)
titles = [effect_titles(tables[0], names)[k] for k in kept]
groups = list(zip(("held out", job.settings["also"]), map(len, shown), strict=False))
figure = (
    vector_sheet(strips[kept], strengths, titles)
    if vectors
    else traversal_sheet(strips[kept], strengths, titles, groups)
)
method = "The paper's algorithm" if model.solver == "adagrad" else f"The {score.family} family"
figure.suptitle(
    f"{method}, from {score.n_train:,} items. "
    f"Held-out score {score.score:.2f}; fixed directions {score.fixed_score:.2f}.",
    wrap=True,
)
save(figure, job.output.pictures, (dataset.title for dataset in datasets))
if job.output.get("table"):
    job.write_table(pd.concat(tables))
