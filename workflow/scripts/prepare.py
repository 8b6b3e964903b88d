"""Join the shards of a source, and split it into training and held-out items."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from liefit.backend.streaming import joined, subset
from liefit.data.named import chosen
from liefit.data.prepared import Prepared, read_shard
from liefit.data.reading import assemble, labelled, paired
from liefit.data.sources import SOURCES
from liefit.data.splitting import among, shuffled
from liefit.pipeline.job import Job
from liefit.pipeline.receipts import read_receipt

job = Job(globals())
parts, held_out_counts = zip(*map(read_shard, job.input.images, job.input.headers), strict=True)
if job.input.receipt:
    source = SOURCES[job.settings["source"]]
    stand_in = read_receipt(str(job.input.receipt))["stand_in"]
    title = source.stand_in_title if stand_in else source.title
    measures = source.measures
    images = joined([p.images for p in parts])
    how = parts[0].preparation
    n_held_out = held_out_counts[0]
    names, labels = (
        np.concatenate([getattr(p, key) for p in parts]) for key in ("names", "labels")
    )
    places = np.arange(len(images))
    metadata = pairs = None
else:
    path = job.settings["source"]
    data = paired(assemble(parts), job.settings["pairs"], job.settings["sequence"])
    if "metadata" in job.settings:
        data = labelled(data, path, job.settings["metadata"], job.settings["label_column"])
    if (count := len(data.names)) < 8:
        raise ValueError(f"too few items: {path} has {count}, and at least 8 are needed")
    title = Path(path).name
    stand_in = False
    measures = "generic"
    how = data.preparation
    kept, n_held_out = chosen(count, int(np.clip(0.15 * count, 3, 2000)), job.settings)
    places = shuffled(count, data.pairs)[kept]
    images = subset(data.images, places)
    names = np.array(data.names)[places]
    labels = np.array(data.labels or [""] * count)[places]
    metadata = {title: [own[i] for i in places] for title, own in (data.metadata or {}).items()}
    pairs = among(data.pairs, places)

n_train = len(images) - n_held_out
prepared = Prepared(
    images, names, labels, places, n_train, title, stand_in, measures, asdict(how), metadata, pairs
)
prepared.write(job.output.dataset)
job.log.info(
    "%s: %d training and %d held-out items of shape %s",
    title,
    n_train,
    n_held_out,
    images.shape[1:],
)
