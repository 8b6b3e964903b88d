"""The fits of a sweep, side by side."""

from liefit import load
from liefit.io.figures import save
from liefit.io.prepared import Prepared
from liefit.learn.report.effects import traverse
from liefit_workflow.job import Job
from liefit_workflow.plots import comparisons

job = Job(globals())
table = job.read_tables().assign(setting=job.settings["labels"])
strips = []
for path, dataset in zip(job.input.models, map(Prepared.read, job.input.datasets), strict=True):
    if len(dataset.item_shape) > 1:
        strips.append(
            traverse(load(path).as_framed(), dataset.examples(3), comparisons.SWEEP_STRENGTHS)
        )
save(comparisons.sweep(table, strips), job.output.pictures, table.data)
job.write_table(table)
