"""Move new items along one transformation, and write them under their own names."""

from pathlib import Path

import numpy as np
import pandas as pd
from liefit import load
from liefit.data import storage
from liefit.data.files import holds_image_files
from liefit.data.pixels import write_image
from liefit.data.reading import read_dataset
from liefit.pipeline.job import Job

job = Job(globals())
model = load(job.input[0] if job.input else job.settings["model"])
source = Path(job.settings["source"])
data = read_dataset(source, like=model, skip_unreadable=job.settings["skip_unreadable"])
moved = model.apply(data.images, job.settings["transformation"], job.settings["strength"])
with storage.atomic_folder(job.output[0]) as folder:
    if holds_image_files(source):
        for name, image in zip(data.names, moved, strict=True):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_image(image, folder / name)
    elif source.suffix.lower() == ".csv":
        table = pd.DataFrame(moved.reshape(len(moved), -1), columns=data.preparation.columns)
        about = pd.DataFrame({"name": data.names} | ({"label": data.labels} if data.labels else {}))
        job.write_table(about.join(table), str(folder / source.name))
    else:
        np.save(folder / f"{source.stem}.npy", moved)
