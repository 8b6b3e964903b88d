"""The held-out digits in three embeddings, and what each coordinate follows."""

from functools import partial

import pandas as pd
from liefit import load
from liefit.io import storage
from liefit.learn.pairs.pca import principal_axes
from liefit_workflow.job import Job
from liefit_workflow.studies.coordinates import describe
from liefit_workflow.studies.measures import measured

job = Job(globals())
model = load(job.input.model).as_framed()
dataset = job.dataset
images = dataset.held_out()
rows = images.reshape(len(images), -1)
measures = measured(images, dataset.measures)
ways = {method: partial(model.embed, method=method) for method in ("tree", "graph")}
ways = {"warp": model.transform} if job.settings["warp"] else ways
embeddings = {name: way(images) for name, way in ways.items()}
embeddings["pca"] = (rows - rows.mean(axis=0)) @ principal_axes(rows, len(model.shares_))[0].T
storage.write(job.output.coordinates, embeddings)
tables = {name: describe(c, measures, dataset.held_out_labels()) for name, c in embeddings.items()}
table = pd.concat(tables, names=["method"]).reset_index("method")
job.write_table(table.assign(n_images=len(images), data=dataset.title))
