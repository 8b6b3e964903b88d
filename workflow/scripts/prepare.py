"""Split a source into training and held-out images."""

from pathlib import Path

import numpy as np
from liefit.data.named import load_named
from liefit.data.sources import SOURCES
from liefit.pipeline.job import Job
from liefit.pipeline.prepared import Prepared
from liefit.pipeline.receipts import read_receipt

job = Job(globals())
source, stand_in = SOURCES[job.settings["source"]], read_receipt(job.input[0])["stand_in"]
images, labels, n_held_out = load_named(source.name, Path(job.site["data_dir"]), stand_in)
available = len(images) - n_held_out
n_train = min(available, job.settings["n_samples"] or available)
kept = np.r_[:n_train, available : len(images)]
title = source.stand_in_title if stand_in else source.title
Prepared(images[kept], labels[kept], n_train, title, stand_in, source.measures).write(
    job.output.dataset
)
job.log.info("%s: %d training and %d held-out images", title, n_train, n_held_out)
