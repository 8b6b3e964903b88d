"""Drawn leaves to try the commands on, and the picture of what those do."""

import pandas as pd
from liefit import Aligner
from liefit.io import storage
from liefit.io.figures import save
from liefit_workflow.data.leaves import leaves
from liefit_workflow.job import Job
from liefit_workflow.plots.alignment import carried
from PIL import Image

job = Job(globals())
images, truth = leaves(job.settings["n_leaves"], job.settings["seed"])
with storage.atomic_folder(job.output.folder) as folder:
    for index, image in enumerate(images):
        Image.fromarray(image).save(folder / f"leaf{index:02}.jpg", quality=92)
titles = [f"{axis}{k + 1}" for k in range(truth.shape[1]) for axis in "XY"]
first = pd.DataFrame([truth[0].ravel().round(1)], pd.Index(["leaf00.jpg"], name="name"), titles)
job.write_table(first.reset_index(), job.output.points)

# By edges, so that drawing the figures downloads no network.
aligner = Aligner(features="edges", device=job.site["device"]).fit(images)
figure = carried(images, aligner.annotate(images, {0: truth[0]}), aligner)
save(figure, job.output.pictures, ["synthetic leaves"])
