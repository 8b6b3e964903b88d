"""Figure 4, of PCA and one InfoGAN beside us; and Figure 7, of every InfoGAN."""

import numpy as np
import pandas as pd
from liefit import load
from liefit.baselines.pca import PcaTraversals
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.evaluate.effects import varied
from liefit.pipeline.job import Job
from liefit.plots.style import save
from liefit.plots.traversals import traversal_sheet

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
table = pd.read_csv(job.input.table)
all_seeds = job.settings["kind"] == "infogan"
n_rows = job.settings["n_rows"]
strengths = np.linspace(
    -job.settings["strength"], job.settings["strength"], 2 * job.settings["n_steps"] + 1
)
images = dataset.floats(dataset.n_train + varied(dataset.held_out_labels(), n_rows))
gans = [storage.read(path)[0] for path in job.input.gans]
movers = {"liefit": model, "PCA": PcaTraversals(dataset.floats(slice(dataset.n_train)), 2)}

if all_seeds:
    table = shown = table[table.method == "InfoGAN"].sort_values(["direction", "seed"])
    strengths = np.linspace(-2, 2, len(strengths))
else:
    order = table.method.map({"PCA": 0, "InfoGAN": 1, "liefit": 2})
    shown = table.assign(order=order).groupby("method").head(2).sort_values(["direction", "order"])
strips = []
titles = []
units = []
for row in shown.itertuples():
    if row.method == "InfoGAN":
        gan = gans[int(row.seed)]
        nearest = np.abs(gan["values"] - 2 * strengths[:, None] / strengths[-1]).argmin(axis=1)
        strips.append(
            gan["strips"][row.direction, : 10 if all_seeds else len(images)][:, nearest] / 255
        )
        units.append("code" if all_seeds else f"code × {strengths[-1] / 2:g}")
    else:
        strips.append(
            np.stack([movers[row.method].apply(images, row.direction, s) for s in strengths], 1)
        )
        units.append("strength")
    name = f"InfoGAN seed {row.seed:.0f}, code" if row.method == "InfoGAN" else row.method
    titles.append(f"{name} {row.direction}\nchanges the digit in {row.changed:.0%}")
figure = traversal_sheet(np.array(strips), strengths, titles, (), -(-len(strips) // 2), units)
figure.suptitle(
    "Traversals, and how often a classifier reads another digit after an equal change to the image"
)
save(figure, job.output.pictures, [dataset.title])
job.write_table(table)
