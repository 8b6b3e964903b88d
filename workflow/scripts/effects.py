"""Each transformation's effect on each measure."""

from liefit.evaluate.effects import effects
from liefit.evaluate.measures import DIGIT_MEASURES, digit_measures
from liefit.loading import load
from liefit.pipeline.job import Job
from liefit.pipeline.prepared import Prepared

job = Job(globals())
model, dataset = load(job.input.model), Prepared.read(job.input.dataset)
images = dataset.held_out(job.settings["n_measured"])
table = effects(model, images, digit_measures, DIGIT_MEASURES)
fitted_on = model.model_.provenance["data"]
job.write_table(table.assign(n_images=len(images), measured_on=dataset.title, data=fitted_on))
