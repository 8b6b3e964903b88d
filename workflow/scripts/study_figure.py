"""The figure of a study whose parts are tables."""

from liefit.report.style import save
from liefit_workflow.job import Job
from liefit_workflow.plots import comparisons, recovery

job = Job(globals())
FIGURES = {
    "figure1": recovery.figure1,
    "ingredients": recovery.ingredients,
    "regimes": recovery.regimes,
    "augmentation": comparisons.augmentation,
    "scaling": comparisons.scaling,
}
table = job.read_tables()
save(FIGURES[job.settings["study"]](table), job.output.pictures, table.data)
job.write_table(table)
