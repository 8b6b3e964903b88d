"""A sheet of held-out items moved along each transformation."""

import numpy as np
import pandas as pd
from liefit import load
from liefit.data.prepared import Prepared
from liefit.evaluate.effects import clearest, named, varied
from liefit.pipeline.findings import own_names, stability_of
from liefit.pipeline.job import Job
from liefit.plots.models import names_of, sheet, titles_of
from liefit.plots.style import save
from liefit.plots.traversals import EFFECTS_KEY, effect_titles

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
if tables:
    measures = clearest(tables[0], job.settings["show"])
    kept = list(measures.index)
    titles = effect_titles(tables[0], measures if kept else named(tables[0]))
    method = "The paper's algorithm" if model.solver == "adagrad" else f"The {score.family} family"
    if job.settings.get("names"):
        titles = [
            f"{k}: {name}\n" + title.partition("\n")[2]
            for k, (name, title) in enumerate(zip(own_names(job, model), titles, strict=True))
        ]
    if (stability := stability_of(job)) is not None:
        titles = [
            title + "\nunstable" * (not stable)
            for title, stable in zip(titles, stability.stable, strict=True)
        ]
else:
    about = {"name": model.names_, "kind": model.kinds_, "share": model.shares_}
    tables = [pd.DataFrame(about).reset_index(names="transformation").assign(data=score.data)]
    known = [name.partition(" (")[0] for name in model.names_]
    kept = [known.index(title) for title in job.settings["show"] if title in known]
    titles = titles_of(names_of(model, job.settings.get("names")), stability_of(job))
    method = "WarpLearner"
steps = (job.settings["strength"], job.settings["n_steps"])
figure = sheet(
    model, np.concatenate(shown), *steps, {k: titles[k] for k in kept or range(len(titles))}, groups
)
figure.suptitle(
    f"{method}, from {score.n_train:,} items. "
    f"Held-out score {score.score:.2f}; fixed directions {score.fixed_score:.2f}.",
    wrap=True,
)
save(
    figure,
    job.output.pictures,
    (dataset.title for dataset in datasets),
    EFFECTS_KEY if job.input.effects else "",
)
if job.output.get("table"):
    job.write_table(pd.concat(tables))
