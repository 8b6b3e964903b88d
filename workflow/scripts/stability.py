"""Each transformation's match, when two halves of the training items are fitted apart."""

from liefit import load
from liefit.data import storage
from liefit.data.dataset import Dataset, Preparation
from liefit.data.prepared import Prepared
from liefit.evaluate.stability import stability
from liefit.pipeline.job import Job

job = Job(globals())
model = load(job.input.model).set_params(device=job.site["device"])
dataset = Prepared.read(job.input.dataset)
groups = None
if job.input.metadata:
    known = storage.read(job.input.metadata)[1]
    groups = known["columns"][known["group"]][: dataset.n_train]
items = Dataset(
    dataset.images[: dataset.n_train],
    [],
    None,
    Preparation(dataset.item_shape),
    pairs=dataset.training_pairs,
)
job.write_table(stability(model, items, groups, job.settings["seed"]))
