"""Figure 4, of PCA and one InfoGAN beside us; and Figure 7, of every InfoGAN."""

from functools import partial

import numpy as np
import pandas as pd
from liefit import load
from liefit.io import storage
from liefit.io.figures import save
from liefit.learn.linear.axes import STRENGTH_UNIT
from liefit.learn.report.sheets import traversal_sheet
from liefit_workflow.baselines.pca import PcaTraversals
from liefit_workflow.job import Job
from liefit_workflow.studies.classifiers import evenly, repeated

job = Job(globals())
dataset = job.dataset
table = pd.read_csv(job.input.table)
gans = [storage.read(path)[0] for path in job.input.gans]
n_steps = job.settings["n_steps"]


def title(row: pd.Series) -> str:
    name = f"InfoGAN seed {row.seed:.0f}, code" if row.method == "InfoGAN" else row.method
    told = f"changes the digit in {row.changed:.0%}" if row.reached else "hardly changes the image"
    return f"{name} {row.direction}\n{told}"


strips = []
if job.settings["kind"] == "infogan":
    table = shown = table[table.method == "InfoGAN"].sort_values(["direction", "seed"])
    steps = np.linspace(-2, 2, 2 * n_steps + 1)
    for row in shown.itertuples():
        gan = gans[int(row.seed)]
        nearest = np.abs(gan["values"] - steps[:, None]).argmin(axis=1)
        strips.append(gan["strips"][row.direction, :10][:, nearest] / 255)
    unit = "code"
    heading = f"InfoGAN's two codes. At code 0, a classifier reads {shown.confident.mean():.0%} "
    heading += "of its samples with confidence."
else:
    order = table.method.map({"PCA": 0, "InfoGAN": 1, "liefit": 2})
    shown = table.assign(order=order).groupby("method").head(2).sort_values(["direction", "order"])
    images = dataset.examples(job.settings["n_rows"])
    pca = PcaTraversals(dataset.floats(slice(dataset.n_train)), 2)
    movers = {"liefit": load(job.input.model).as_framed(), "PCA": pca}
    steps = np.linspace(-1, 1, 2 * n_steps + 1) * job.settings["strength"]
    distances = steps[n_steps + 1 :] * STRENGTH_UNIT * pca.spread
    for row in shown.itertuples():
        if row.method == "InfoGAN":
            drawn = gans[int(row.seed)]["strips"][row.direction, : len(images)]
            frames = drawn.swapaxes(0, 1) / 255
            paths = [frames[len(frames) // 2 :: -1], frames[len(frames) // 2 :]]
        else:
            step = partial(movers[row.method].apply, k=row.direction)
            ways = (partial(step, strength=strength) for strength in (-0.5, 0.5))
            paths = [np.array([*repeated(way, images, 40)]) for way in ways]
        strips.append(evenly(paths[0], paths[1], distances))
    unit = "change to the image"
    heading = "Every panel changes its images by the same amounts, in fifths of the digits' spread."
titles = [title(row) for _, row in shown.iterrows()]
figure = traversal_sheet(np.array(strips), steps, titles, (), -(-len(strips) // 2), [unit])
figure.suptitle(heading)
save(figure, job.output.pictures, [dataset.title])
job.write_table(table)
