"""A sheet of held-out items moved along each transformation."""

import numpy as np
import pandas as pd
from liefit.evaluate.effects import named, traverse, varied
from liefit.loading import load
from liefit.pipeline.job import Job
from liefit.pipeline.prepared import Prepared
from liefit.plots.style import save
from liefit.plots.traversals import effect_titles, traversal_sheet

job = Job(globals())
model, score = load(job.input.model), pd.read_csv(job.input.score).iloc[0]
datasets = [Prepared.read(path) for path in job.input.datasets]
tables = [pd.read_csv(path) for path in job.input.effects]

n_rows, reach = job.settings["n_rows"], job.settings["strength"]
shown = [
    dataset.floats(dataset.n_train + varied(dataset.held_out_labels(), count))
    for dataset, count in zip(datasets, (n_rows, max(1, n_rows // 2)), strict=False)
]
strengths = np.linspace(-reach, reach, 2 * job.settings["n_steps"] + 1)
names = ("held out", job.settings["also"])
figure = traversal_sheet(
    traverse(model, np.concatenate(shown), strengths),
    strengths,
    effect_titles(tables[0], named(tables[0])),
    [(name, len(images)) for name, images in zip(names, shown, strict=False)],
)
family = model.model_.generators.family.name
figure.suptitle(
    f"Transformations of the {family} family, from {score.n_train:,} images "
    f"(held-out score {score.score:.2f}). The originals are framed."
)
save(figure, job.output.pictures, (dataset.title for dataset in datasets))
job.write_table(pd.concat(tables))
