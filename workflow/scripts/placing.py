"""Held-out faces, set into other photographs and made to smile there."""

import numpy as np
from liefit import load
from liefit.io.figures import mosaic, panels, save, show
from liefit_workflow.data.sources import SMILING
from liefit_workflow.job import Job
from liefit_workflow.studies.placing import placed_smiles
from liefit_workflow.studies.smiles import N_STEERING

N_FACES = 30
N_SHOWN = 4

job = Job(globals())
dataset = job.dataset
if dataset.stand_in or SMILING not in dataset.labels:
    raise ValueError(f"this study needs CelebA with its labels, and the data is {dataset.title}")
happy = dataset.labels[:N_STEERING] == SMILING
model = load(job.input.model).as_framed().steer(dataset.images[:N_STEERING], happy, "smile")
table, scenes = placed_smiles(model.model_, dataset.images[-N_FACES:], job.settings["seed"])
figure, (panel,) = panels(1, 1, 3.2)
show(panel, mosaic(np.swapaxes(scenes[:N_SHOWN], 0, 1) / 255))
figure.suptitle(f"Before and after a smile; the median cosine is {table.cosine.median():.2f}")
save(figure, job.output.pictures, [dataset.title])
job.write_table(table.assign(data=dataset.title))
