"""Digits before and after normalising, or faces before and after a smile."""

import numpy as np
import pandas as pd
from liefit import load
from liefit.io.figures import save
from liefit.io.prepared import varied
from liefit_workflow.job import Job
from liefit_workflow.plots import before_after
from liefit_workflow.studies.normalising import classified, deskewed, qualities
from liefit_workflow.studies.smiles import smiles

job = Job(globals())
model = load(job.input.model).as_framed()
dataset = job.dataset
if job.settings["kind"] == "smile":
    strength = job.settings["strength"]
    edits, table = smiles(model, dataset, strength)
    shown = {name: faces[: job.settings["n_rows"]] / 255 for name, faces in edits.items()}
    figure = before_after.smiles(shown, table, strength)
else:
    first, last = job.settings["held_out"] or (0, 0)
    rows = slice(first, last) if first < last <= len(dataset.held_out_labels()) else slice(None)
    train = dataset.floats(slice(dataset.n_train))
    test = dataset.held_out()[rows]
    labels = dataset.held_out_labels()[rows]
    tables = [pd.DataFrame(qualities(model, test))]
    shown = {}
    for name, change in {
        "plain": np.asarray,
        "deskewed": deskewed,
        "normalised": model.normalize,
    }.items():
        changed = change(test)
        errors = classified((change(train), dataset.labels[: dataset.n_train]), (changed, labels))
        tables.append(pd.DataFrame(errors).assign(of=name))
        chosen = varied(labels, 10 * len(set(labels)))
        shown[name] = changed[chosen[np.argsort(labels[chosen], kind="stable")]]
    table = pd.concat(tables).assign(n_images=len(test))
    figure = before_after.normalised(shown, table)
save(figure, job.output.pictures, [dataset.title])
job.write_table(table.assign(data=dataset.title))
