"""What is known of each of the user's items, in the order in which they are kept."""

from pathlib import Path

from liefit.data import storage
from liefit.data.metadata import column_named, label_of, read_metadata
from liefit.data.prepared import Prepared
from liefit.data.tables import LABEL_COLUMNS
from liefit.pipeline.job import Job

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
columns = dataset.metadata or {}
file = job.settings["file"]
if file:
    columns |= read_metadata(Path(file), dataset.names.tolist())
label = label_of(columns, job.settings["label_column"] if file else None, file)
if not label and any(dataset.labels):
    label = "label"
    columns = {label: dataset.labels.tolist()} | columns
origin = file or f"{dataset.title}, with no metadata,"
group = job.settings["group"] and column_named(columns, job.settings["group"], origin)
classes = [column_named(columns, title, origin) for title in job.settings["classes"]]
classes += [title for title in columns if title == group or title.lower() in LABEL_COLUMNS]
storage.write(
    job.output[0], {}, {"columns": columns, "label": label, "group": group, "classes": classes}
)
