"""The tables and figures of what was found, under the user's names."""

from pathlib import Path

import numpy as np
import pandas as pd
from liefit import load
from liefit.data.prepared import Prepared
from liefit.evaluate.covariates import told
from liefit.pipeline.findings import covariates_of, metadata_of, own_names, stability_of
from liefit.pipeline.job import Job
from liefit.plots.findings import plot_covariates, plot_stability
from liefit.plots.models import plot_embedding, plot_fields
from liefit.plots.style import save

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
names = own_names(job, model)
stability = stability_of(job)
covariates = covariates_of(job)
assert stability is not None and covariates is not None
metadata, colouring = metadata_of(job)

about = pd.DataFrame(
    {"name": names, "kind": getattr(model, "kinds_", "linear"), "share": model.shares_}
)
about = about.reset_index(names="transformation")
follows = about.transformation.map(told(covariates))
job.write_table(about.assign(match=stability["match"], stable=stability.stable, follows=follows))
for table, path in ((stability, job.output.stability), (covariates, job.output.covariates)):
    job.write_table(table.assign(name=table.transformation.map(dict(enumerate(names)))), path)

items = dataset.held_out(500)
figures = {
    "fields": plot_fields(model, items, names=names, stability=stability),
    "embedding": plot_embedding(
        model,
        items,
        colour=metadata[colouring] if colouring else None,
        names=names,
        stability=stability,
        colours=job.settings["colours"],
        coordinates=np.load(job.input.coordinates),
    ),
    "stability": plot_stability(stability, names),
    "covariates": plot_covariates(covariates, names, stability),
}
for name, figure in figures.items():
    save(figure, [path for path in job.output.pictures if Path(path).stem == name], [dataset.title])
