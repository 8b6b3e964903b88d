"""A sheet of held-out items moved along each transformation."""

import numpy as np
import pandas as pd
from liefit import load
from liefit.io.figures import save
from liefit.io.prepared import Prepared
from liefit.learn.report.effects import named, traverse
from liefit.learn.report.plots import heading_of, sheet, titles_of
from liefit.learn.report.sheets import EFFECTS_KEY, traversal_sheet
from liefit_workflow.job import Job
from liefit_workflow.studies.panels import clearest, effect_titles

job = Job(globals())
fits = job.settings["fits"]
models = [load(path).as_framed() for path in job.input.models]
model = models[0]
score = pd.read_csv(job.input.score).iloc[0]
datasets = list(map(Prepared.read, job.input.datasets))
each = len(datasets) // len(fits)
tables = [pd.read_csv(path).assign(fit=fits[i // each]) for i, path in enumerate(job.input.effects)]
n_rows = 40 if len(model.item_shape_) == 1 else job.settings["n_rows"]
steps = (job.settings["strength"], job.settings["n_steps"])
counts = (max(1, n_rows // 2) if i % each else n_rows for i in range(len(datasets)))
shown = list(map(Prepared.examples, datasets, counts))
items = [np.concatenate(shown[i : i + each]) for i in range(0, len(shown), each)]
groups = list(zip(("held out", job.settings["also"]), map(len, shown[:each]), strict=False))

if not tables:
    about = {"name": model.names_, "kind": model.kinds_, "share": model.shares_}
    tables = [pd.DataFrame(about).reset_index(names="transformation").assign(data=score.data)]
    known = [name.partition(" (")[0] for name in model.names_]
    kept = [known.index(title) for title in job.settings["show"] if title in known]
    titles = titles_of(model.names_, None)
    chosen = {k: titles[k] for k in kept or range(len(titles))}
    figure = sheet(model, items[0], *steps, chosen, groups)
elif measures := list(clearest(tables[0], job.settings["show"]).measure):
    strips = []
    ranges = []
    titles = []
    for measure in measures:
        panel = job.settings["panels"].get(measure, {"fit": None, "scale": 1})
        i = fits.index(panel["fit"]) if panel["fit"] in fits else 0
        picked = clearest(tables[i * each], [measure] if i else measures)
        k = picked.index[picked.measure == measure][0]
        ranges.append(np.linspace(-1, 1, 2 * steps[1] + 1) * steps[0] * panel["scale"])
        strips.append(traverse(models[i], items[i], ranges[-1], [k])[0])
        titles.append((f"{fits[i]}, " if i else "") + effect_titles(tables[i * each], picked)[k])
    figure = traversal_sheet(strips, np.array(ranges), titles, groups)
else:
    titles = effect_titles(tables[0], named(tables[0]))
    figure = sheet(model, items[0], *steps, dict(enumerate(titles)), groups)

figure.suptitle(heading_of(model, score), wrap=True)
key = EFFECTS_KEY if job.input.effects else ""
save(figure, job.output.pictures, (dataset.title for dataset in datasets), key)
job.write_table(pd.concat(tables))
