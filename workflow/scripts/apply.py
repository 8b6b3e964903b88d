"""Move new items along one transformation, and write them under their own names."""

from pathlib import Path

from liefit.data import storage
from liefit.data.files import holds_image_files
from liefit.pipeline.editing import Edit, edit_array, edit_files, open_model
from liefit.pipeline.job import Job

job = Job(globals())
model = open_model(Path(job.input[0] if job.input else job.settings["model"]))
edit = Edit(model, {job.settings["transformation"]: job.settings["strength"]}, own_size=False)
source = Path(job.settings["source"])
with storage.atomic_folder(job.output[0]) as folder:
    if holds_image_files(source):
        edit_files(
            edit.of_picture, source, folder, edit.preparation.pages, job.settings["skip_unreadable"]
        )
    else:
        edit_array(edit, source, folder)
