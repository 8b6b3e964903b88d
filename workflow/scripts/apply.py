"""Move new items along one transformation, and write them under their own names."""

from pathlib import Path

from liefit.io import storage
from liefit.io.outputs import LEDGER
from liefit.learn.editing.edit import edit_for, open_model
from liefit.learn.editing.files import edit_source
from liefit_workflow.job import Job

job = Job(globals())
model = open_model(Path(job.site["model"]))
edit = edit_for(model, {job.settings["transformation"]: job.settings["strength"]}, own_size=False)
with storage.atomic_folder(job.output[0]) as folder:
    edit_source(edit, Path(job.settings["source"]), folder, job.settings["skip_unreadable"])
    (folder / LEDGER).unlink()  # Snakemake replaces this folder whole
