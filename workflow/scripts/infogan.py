"""Train one InfoGAN, and keep its traversals."""

import numpy as np
from liefit.io import storage
from liefit_workflow.baselines import infogan
from liefit_workflow.job import Job

job = Job(globals())
images = job.dataset.floats(slice(job.dataset.n_train))
layers = infogan.train(images, job.settings["n_steps"], int(job.wildcards.seed))
values = np.linspace(-4, 4, 25)  # it was trained on -1 to 1
strips = np.round(255 * infogan.traverse(layers, 300, values)).astype(np.uint8)
arrays = {"values": values, "strips": strips.reshape(*strips.shape[:3], *job.dataset.item_shape)}
storage.write(job.output[0], arrays | storage.prefixed("layers", layers), compress=True)
