"""Figures 3 and 6."""

import pandas as pd
from liefit.io import storage
from liefit.io.figures import save
from liefit_workflow.job import Job
from liefit_workflow.plots.embedding import by_label, thumbnails
from liefit_workflow.studies.coordinates import best_coordinates

job = Job(globals())
table = pd.read_csv(job.input.table)
measures = job.settings["show"]
if len(set(measures) & set(table)) != 2:
    raise ValueError(f"figures.{job.wildcards.figure}.show must name two of {list(table)[2:-3]}")
planes = {
    method: (coordinates, best_coordinates(table[table.method == method], measures))
    for method, coordinates in storage.read(job.input.coordinates)[0].items()
}
if job.settings["kind"] == "thumbnails":
    figure = thumbnails(planes, job.dataset.held_out())
else:
    figure = by_label(planes, job.dataset.held_out_labels())
save(figure, job.output.pictures, [job.dataset.title])
job.write_table(table)
