"""The time of `Augment` beside Pillow's rotation, and of `liefit edit` on a large photograph."""

import os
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
from liefit_workflow.data.scenes import SIZE, faceless, set_into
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
    command = [sys.executable, "-c", MEASURED_COMMAND, "edit", job.input.model]
    command += [f"--out={folder}/out", "--by=0=1", f"--by={model.kinds_.index('motion')}=2"]
    edits: dict[str, list[Path | str]] = {"edit": [path], "edit --look": [path, "--look"]}
    if not job.dataset.stand_in:  # in which no face could be found
        scene = set_into(np.asarray(photo), faceless()[0], np.random.default_rng(0))[0]
        zoom = (12e6 * job.settings["scale"] / (SIZE[0] * SIZE[1])) ** 0.5
        edits["edit --look, placed"] = [wide := Path(folder, "wide.jpg"), "--look"]
        Image.fromarray(scene).resize((round(zoom * SIZE[1]), round(zoom * SIZE[0]))).save(wide)

    for name, flags in edits.items():
        runs = []
        for _ in range(job.settings["repeats"]):
            with TemporaryDirectory() as cache:  # empty, so that the network runs every time
                environment = os.environ | {"LIEFIT_CACHE": cache}
                run = partial(subprocess.check_output, env=environment, text=True)
                runs.append(timed(partial(run, [*command, *flags])))
        printed, seconds = sorted(runs, key=lambda done: done[1])[len(runs) // 2]
        rows.append({"work": name, "seconds": seconds, "peak_gb": float(printed.split()[-1])})
job.write_table(pd.DataFrame(rows).assign(data=job.dataset.title))
