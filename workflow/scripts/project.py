"""The PCA basis of a dataset."""

from liefit.data import storage
from liefit.data.prepared import Prepared
from liefit.fitting.planning import suggested
from liefit.pairs import space
from liefit.pipeline.job import Job

job = Job(globals())
dataset = Prepared.read(job.input.dataset)
wanted = job.wildcards.n_components
count = (
    suggested(dataset.n_train, dataset.item_shape)["n_components"]
    if wanted == "auto"
    else int(wanted)
)
basis = space.project(dataset.training_items(), count, job.site["device"])
storage.write(job.output[0], {} if basis is None else {"basis": basis})
