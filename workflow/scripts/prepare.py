"""Join the shards of a source, and split it into training and held-out items."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from liefit.backend.streaming import joined
from liefit.io.prepared import Prepared
from liefit.io.reading import assemble, labelled, paired
from liefit_workflow.data.receipts import read_receipt
from liefit_workflow.data.shards import decoded, read_shard
from liefit_workflow.data.sources import SOURCES
from liefit_workflow.job import Job

job = Job(globals())
shards = list(map(read_shard, job.input.images, job.input.headers)) or [decoded(job, (0, 1))]
parts = [part for part, _ in shards]
if job.input.receipt:
    source = SOURCES[job.settings["source"]]
    stand_in = read_receipt(str(job.input.receipt))["stand_in"]
    images = joined([part.images for part in parts])
    prepared = Prepared(
        images=images,
        names=np.concatenate([part.names for part in parts]),
        labels=np.concatenate([part.labels or [] for part in parts]),
        places=np.arange(len(images)),
        n_train=len(images) - shards[0][1],
        title=source.stand_in_title if stand_in else source.title,
        stand_in=stand_in,
        measures=source.measures,
        preparation=asdict(parts[0].preparation),
    )
else:
    path = job.settings["source"]
    data = paired(assemble(parts), job.settings["pairs"], job.settings["sequence"])
    data = labelled(data, path, job.settings["metadata"], job.settings["label_column"])
    prepared = Prepared.split(data, Path(path).name, job.settings)
prepared.write(job.output.dataset)
job.log.info("%s: %s items, %d to train", prepared.title, prepared.images.shape, prepared.n_train)
