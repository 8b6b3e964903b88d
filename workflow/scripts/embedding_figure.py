"""Figures 3 and 6."""

import pandas as pd
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.evaluate.coordinates import best_coordinates
from liefit.pipeline.job import Job
from liefit.plots.embedding import by_label, thumbnails
from liefit.plots.style import save

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
table = pd.read_csv(job.input.table)
measures = job.settings["show"]
if len(set(measures) & set(table)) != 2:
    raise ValueError(f"figures.{job.wildcards.figure}.show must name two of {list(table)[2:-3]}")
planes = {
    method: (coordinates, best_coordinates(table[table.method == method], measures))
    for method, coordinates in storage.read(job.input.coordinates)[0].items()
}
if job.settings["kind"] == "thumbnails":
    figure = thumbnails(planes, dataset.held_out())
else:
    figure = by_label(planes, dataset.held_out_labels())
save(figure, job.output.pictures, [dataset.title])
job.write_table(table)
