"""Every item's coordinates, in the order of its source, and what they follow."""

import numpy as np
import pandas as pd
from liefit import WarpLearner, load
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.evaluate.covariates import covariates
from liefit.pipeline.job import Job

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
known = storage.read(job.input.metadata)[1]
warp = isinstance(model, WarpLearner)
items = dataset.images if warp else dataset.floats(slice(None))
coordinates = model.transform(items) if warp else model.embed(items)
storage.write_array(job.output.coordinates, coordinates)
held_out = np.arange(len(coordinates)) >= dataset.n_train
about = {
    "name": dataset.names,
    "label": known["columns"].get(known["label"], ""),
    "held_out": held_out,
}
table = pd.DataFrame(about).join(pd.DataFrame(coordinates).add_prefix("transformation_"))
job.write_table(table.iloc[np.argsort(dataset.places)])
if job.output.covariates:
    metadata = pd.DataFrame(known["columns"], table.index)
    related = covariates(
        model, items, metadata, classes=known["classes"], held_out=held_out, coordinates=coordinates
    )
    with storage.atomic(job.output.covariates) as partial:
        related.to_json(partial, orient="table")
