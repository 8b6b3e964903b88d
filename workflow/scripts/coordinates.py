"""One shard of the training items, in the PCA basis."""

import numpy as np
from liefit.backend import to_numpy
from liefit.backend.streaming import lazy, shard
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.pairs import space
from liefit.pipeline.job import Job
from liefit.pipeline.stages import read_basis

job = Job(globals())
rows = Prepared.read(job.input.dataset).training_items().working_rows
basis = read_basis(job.input.basis)
own = np.arange(len(rows))[shard(len(rows), *job.shard)]
coordinates = np.empty((0, 0))
if basis is not None and len(own):
    part = lazy(lambda index: rows[own[index]], len(own))
    coordinates = to_numpy(space.coordinates(part, basis, job.site["device"]))
storage.write_array(job.output[0], coordinates)
