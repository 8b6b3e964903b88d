"""Every item's coordinates, in the order of its source."""

import numpy as np
import pandas as pd
from liefit import load
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.pipeline.job import Job

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
coordinates = model.embed(dataset.floats(slice(None)))
storage.write_array(job.output.coordinates, coordinates)
about = {
    "name": dataset.names,
    "label": dataset.labels,
    "held_out": np.arange(len(coordinates)) >= dataset.n_train,
}
table = pd.DataFrame(about).join(pd.DataFrame(coordinates).add_prefix("transformation_"))
job.write_table(table.iloc[np.argsort(dataset.places)])
