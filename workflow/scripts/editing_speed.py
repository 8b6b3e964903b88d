"""The time of `Augment` beside Pillow's rotation, and of `liefit edit` on a large photograph."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from liefit import Augment, load
from liefit.backend.threads import serial_blas
from liefit.io.pixels import as_picture
from liefit_workflow.job import Job
from liefit_workflow.studies.speed import MEASURED_COMMAND, timed
from PIL import Image

job = Job(globals())
model = load(job.input.model)
photo = as_picture(job.dataset.held_out(1)[0]).convert("RGB")
small = photo.resize((224, 224))
rows = []
works = {
    "Augment": partial(Augment(model), small),
    "Pillow's bicubic rotate": partial(small.rotate, 10, Image.Resampling.BICUBIC),
}
with serial_blas():
    for name, work in works.items():
        rows.append({"work": name, "seconds": np.median([timed(work)[1] for _ in range(200)])})

zoom = (12e6 * job.settings["scale"] / (photo.width * photo.height)) ** 0.5
with TemporaryDirectory() as folder:
    path = Path(folder, "a.jpg")
    photo.resize((round(zoom * photo.width), round(zoom * photo.height))).save(path)
    command = [sys.executable, "-c", MEASURED_COMMAND, "edit", job.input.model, path]
    command += [f"--out={folder}/out", "--by=0=1", f"--by={model.kinds_.index('motion')}=2"]
    for name, flags in {"edit": [], "edit --look": ["--look"]}.items():
        run = partial(subprocess.check_output, [*command, *flags], text=True)
        runs = (timed(run) for _ in range(job.settings["repeats"]))
        printed, seconds = min(runs, key=lambda done: done[1])
        rows.append({"work": name, "seconds": seconds, "peak_gb": float(printed.split()[-1])})
job.write_table(pd.DataFrame(rows).assign(data=job.dataset.title))
