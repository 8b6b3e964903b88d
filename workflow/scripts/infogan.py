"""Train one InfoGAN, and keep its traversals."""

import numpy as np
from liefit.baselines import infogan
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.pipeline.job import Job

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
layers = infogan.train(
    dataset.floats(slice(dataset.n_train)), job.settings["n_steps"], int(job.wildcards.seed)
)
values = np.linspace(-4, 4, 25)  # it was trained on -1 to 1
strips = np.round(255 * infogan.traverse(layers, 300, values)).astype(np.uint8)
arrays = {"values": values, "strips": strips.reshape(*strips.shape[:3], *dataset.item_shape)}
storage.write(job.output[0], arrays | storage.prefixed("layers", layers), compress=True)
