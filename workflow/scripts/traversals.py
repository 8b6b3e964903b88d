"""A sheet of held-out items moved along each transformation."""

import numpy as np
import pandas as pd
from liefit import load
from liefit.data.prepared import Prepared
from liefit.evaluate.effects import clearest, named, varied
from liefit.pipeline.job import Job
from liefit.plots.models import plot_traversals
from liefit.plots.style import save
from liefit.plots.traversals import effect_titles

job = Job(globals())
model = load(job.input.model)
score = pd.read_csv(job.input.score).iloc[0]
datasets = [Prepared.read(path) for path in job.input.datasets]
tables = [pd.read_csv(path) for path in job.input.effects]
n_rows = 40 if len(model.item_shape_) == 1 else job.settings["n_rows"]

shown = [
    dataset.floats(dataset.n_train + varied(dataset.held_out_labels(), count))
    for dataset, count in zip(datasets, (n_rows, max(1, n_rows // 2)), strict=False)
]
groups = list(zip(("held out", job.settings["also"]), map(len, shown), strict=False))
titles = None
kept = None
if tables:
    names = named(tables[0])
    if len(picked := clearest(tables[0], job.settings["show"])):
        names = picked
        kept = list(picked.index)
    titles = effect_titles(tables[0], names)
    method = "The paper's algorithm" if model.solver == "adagrad" else f"The {score.family} family"
else:
    about = {"name": model.names_, "kind": model.kinds_, "share": model.shares_}
    tables = [pd.DataFrame(about).reset_index(names="transformation").assign(data=score.data)]
    known = [name.partition(" (")[0] for name in model.names_]
    kept = [known.index(title) for title in job.settings["show"] if title in known] or None
    method = "WarpLearner"
steps = (job.settings["strength"], job.settings["n_steps"])
figure = plot_traversals(model, np.concatenate(shown), *steps, titles, kept, groups)
figure.suptitle(
    f"{method}, from {score.n_train:,} items. "
    f"Held-out score {score.score:.2f}; fixed directions {score.fixed_score:.2f}.",
    wrap=True,
)
save(figure, job.output.pictures, (dataset.title for dataset in datasets))
if job.output.get("table"):
    job.write_table(pd.concat(tables))
