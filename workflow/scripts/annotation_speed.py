"""The time and memory of `liefit annotate`: at first, after a correction, and on ten times more."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from liefit_workflow.data.leaves import leaves
from liefit_workflow.job import Job
from liefit_workflow.studies.speed import MEASURED_COMMAND, timed, unit_seconds
from PIL import Image

N_PICTURES = 40
N_CORRECTED = 4

job = Job(globals())
count = max(N_CORRECTED + 2, round(N_PICTURES * job.settings["scale"]))
many = max(count + 1, round(10 * N_PICTURES * job.settings["scale"]))
images, truth = leaves(many, seed=0)
unit = unit_seconds()


def annotate(folder: Path, photos: str, points: str, out: str) -> dict[str, float]:
    command = [sys.executable, "-c", MEASURED_COMMAND, "annotate", photos]
    command += ["--points", points, "--out", out, "--device", job.site["device"]]
    environment = os.environ | {"LIEFIT_CACHE": str(folder / "cache")}
    printed, seconds = timed(
        partial(subprocess.check_output, command, cwd=folder, env=environment, text=True)
    )
    row = {"seconds": seconds, "units": seconds / unit, "peak_gb": float(printed.split()[-1])}
    return row | {"by_network": "Edges are used" not in printed}


def prepare(folder: Path, n_pictures: int) -> None:
    (folder / "photos").mkdir()
    for index, image in enumerate(images[:n_pictures]):
        Image.fromarray(image).resize((800, 600)).save(
            folder / f"photos/{index:03}.jpg", quality=92
        )
    pd.DataFrame(2 * truth[0] + 0.5, columns=["x", "y"]).assign(name="000.jpg").to_csv(
        folder / "one.csv", index=False
    )


rows = []
for _ in range(job.settings["repeats"]):
    with TemporaryDirectory() as scratch:
        prepare(folder := Path(scratch), count)
        rows.append(
            {"work": f"{count} pictures"} | annotate(folder, "photos", "one.csv", "all.csv")
        )
        table = pd.read_csv(folder / "all.csv")
        corrected = (2 * truth[: 1 + N_CORRECTED] + 0.5).reshape(-1, 2)
        table.loc[: len(corrected) - 1, ["x", "y"]] = corrected
        table.to_csv(folder / "corrected.csv", index=False)
        again = annotate(folder, "photos", "corrected.csv", "again.csv")
        rows.append({"work": f"again, with {N_CORRECTED} corrected"} | again)
with TemporaryDirectory() as scratch:
    prepare(folder := Path(scratch), many)
    rows.append({"work": f"{many} pictures"} | annotate(folder, "photos", "one.csv", "all.csv"))
medians = pd.DataFrame(rows).groupby("work", sort=False, as_index=False).median()
job.write_table(medians.assign(unit=unit, data="drawn leaves of 800 × 600"))
