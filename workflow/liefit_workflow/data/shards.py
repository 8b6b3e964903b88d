"""The part of a dataset that one job decodes."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from liefit.io import storage
from liefit.io.dataset import Dataset, Preparation
from liefit.learn.run.options import read_given

from liefit_workflow.data.named import read_named
from liefit_workflow.data.receipts import read_receipt
from liefit_workflow.job import Job


def write_shard(dataset: Dataset, n_held_out: int, images: str, header: str) -> None:
    storage.write_array(images, dataset.images)
    about = {name: getattr(dataset, name) for name in ("names", "labels", "metadata")}
    about["n_held_out"] = n_held_out
    storage.write(header, {}, about | {"preparation": asdict(dataset.preparation)})


def read_shard(images: str, header: str) -> tuple[Dataset, int]:
    about = storage.read(header)[1]
    preparation = Preparation(**about["preparation"])
    known = (about["names"], about["labels"], preparation, about.get("metadata"))
    return Dataset(np.load(images, "r"), *known), about["n_held_out"]


def decoded(job: Job, part: tuple[int, int]) -> tuple[Dataset, int]:
    """Return one shard, and how many items a named source holds out at the end of the last."""
    if not job.input.receipt:
        return read_given(job.settings["source"], job.settings, part), 0
    stand_in = read_receipt(str(job.input.receipt))["stand_in"]
    data_dir = Path(job.site["data_dir"])
    return read_named(job.settings["source"], data_dir, stand_in, job.settings, part)
