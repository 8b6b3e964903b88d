"""The held-out digits in three embeddings, and what each coordinate follows."""

import pandas as pd
from liefit import load
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.evaluate.coordinates import describe
from liefit.evaluate.measures import measured
from liefit.pairs.pca import principal_axes
from liefit.pipeline.job import Job

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
images = dataset.held_out()
rows = images.reshape(len(images), -1)
measures = measured(images, dataset.measures)
if hasattr(model, "kinds_"):
    embeddings = {"warp": model.transform(images)}
else:
    embeddings = {method: model.embed(images, method) for method in ("tree", "graph")}
embeddings["pca"] = (rows - rows.mean(axis=0)) @ principal_axes(rows, len(model.shares_))[0].T
storage.write(job.output.coordinates, embeddings)
tables = {name: describe(c, measures, dataset.held_out_labels()) for name, c in embeddings.items()}
table = pd.concat(tables, names=["method"]).reset_index("method")
job.write_table(table.assign(n_images=len(images), data=dataset.title))
