"""Each transformation's effect on each measure."""

from functools import partial

from liefit import load
from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.evaluate.effects import effects
from liefit.evaluate.measures import measured
from liefit.pipeline.job import Job

job = Job(globals())
model = load(job.input.model)
dataset = Prepared.read(job.input.dataset)
probe = storage.read(str(job.input.probe))[0].get("weights") if job.input.probe else None
# Large images are slow to move, and a few hundred tell as much.
images = dataset.held_out(
    min(job.settings["n_measured"], max(100, 2_000_000 // model.n_features_in_))
)
table = effects(model, images, partial(measured, kind=dataset.measures, probe=probe))
if columns := dataset.preparation["columns"]:
    table = table.replace({"measure": {f"column {j}": name for j, name in enumerate(columns)}})
fitted_on = model.model_.provenance["data"]
job.write_table(table.assign(n_images=len(images), measured_on=dataset.title, data=fitted_on))
