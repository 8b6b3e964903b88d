"""Collections of pictures with known landmarks or masks, on which annotating is measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from liefit.io.landmarks import read_landmarks
from liefit.io.masks import read_masks
from liefit.io.reading import open_pictures
from PIL import Image

from liefit_workflow.data.leaves import leaves
from liefit_workflow.data.receipts import read_receipt
from liefit_workflow.data.sources import WINGS
from liefit_workflow.job import Job


@dataclass(frozen=True)
class Annotated:
    images: list[np.ndarray]
    points: np.ndarray | None = None  # (n, p, 2)
    masks: list[np.ndarray] | None = None


def collection_of(job: Job) -> tuple[str, Annotated]:
    """Return the title and the collection of a job: its folder, the wings, or their stand-in."""
    data_dir = Path(job.site["data_dir"])
    if folder := job.settings["folder"]:
        return folder, read_collection(data_dir / folder)
    if read_receipt(job.input.receipt)["stand_in"]:
        drawn = leaves(job.settings["n_leaves"], job.settings["seed"])
        return WINGS.stand_in_title, Annotated(*drawn)
    return WINGS.title, read_wings(WINGS.paths(data_dir))


def read_collection(folder: Path) -> Annotated:
    """Return the pictures that have an annotation, in the order of their names."""
    pictures = open_pictures(folder / "images")
    if (folder / "points.csv").is_file():
        data = read_landmarks(folder / "points.csv", pictures, pixels="upright")
        rows = np.flatnonzero(data.by_person[: len(pictures)].any(axis=1)).tolist()
        return Annotated([pictures.picture(row).values for row in rows], points=data.points[rows])
    masks = dict(sorted(read_masks(folder / "masks", pictures.names).items()))
    images = [pictures.picture(index).values for index in masks]
    return Annotated(images, masks=[mask.picture.values[..., 0] for mask in masks.values()])


def read_wings(paths: Sequence[Path]) -> Annotated:
    """Read the landmarks' file, whose y runs up, and then the pictures' files."""
    table = pd.read_csv(paths[0], index_col=0)
    images = [np.asarray(Image.open(paths[0].with_name(name))) for name in table.index]
    points = table.to_numpy(float).reshape(len(table), -1, 2)
    return Annotated(images, points * (1, -1) + (0, len(images[0])))
