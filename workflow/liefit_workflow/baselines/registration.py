"""ANTs and StackReg, which register every picture to a template and carry points through that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from liefit.io.pixels import working_size
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates
from skimage.transform import resize

# Both get the pictures without their slow shading. On raw wings each missed four times as far.
SIDE = 160  # pixels. On six wings, 240 took ANTs twice as long for 0.03% less
Mapping = Callable[[int, np.ndarray], np.ndarray]  # of one picture's (m, 2) points, as (x, y)


@dataclass(frozen=True)
class Registration:
    small_to_template: Mapping
    template_to_small: Mapping
    zooms: np.ndarray  # (n, 2), from each picture to its small copy

    def to_template(self, index: int, points: np.ndarray) -> np.ndarray:
        moved = self.small_to_template(
            index, (np.nan_to_num(points) + 0.5) * self.zooms[index] - 0.5
        )
        return np.where(np.isnan(points), np.nan, moved)

    def to_picture(self, index: int, points: np.ndarray) -> np.ndarray:
        moved = (self.template_to_small(index, np.nan_to_num(points)) + 0.5) / self.zooms[
            index
        ] - 0.5
        return np.where(np.isnan(points), np.nan, moved)


def by_ants(images: Sequence[np.ndarray], scratch: Path) -> Registration:
    """Run `build_template` on up to eight pictures, and then SyN of each onto that."""
    ants = import_module("ants")
    small, zooms = _small(images)
    details = [np.maximum(gaussian_filter(image, 10) - image, 0) for image in small]
    pictures = [ants.from_numpy(np.ascontiguousarray(image.T)) for image in details]
    how = {"type_of_transform": "SyNRA", "syn_metric": "CC", "syn_sampling": 4}
    template = ants.build_template(
        pictures[0], pictures[:8], iterations=2, output_dir=str(scratch), **how
    )
    warps = [
        ants.registration(template, picture, outprefix=f"{scratch}/to{i}-", **how)
        for i, picture in enumerate(pictures)
    ]

    def through(points: np.ndarray, files: list[str], inverted: list[bool]) -> np.ndarray:
        table = pd.DataFrame(points, columns=["x", "y"])
        return ants.apply_transforms_to_points(2, table, files, inverted).to_numpy()

    return Registration(
        lambda i, points: through(points, warps[i]["invtransforms"], [True, False]),
        lambda i, points: through(points, warps[i]["fwdtransforms"], [False, False]),
        zooms,
    )


def by_stackreg(images: Sequence[np.ndarray], scratch: Path) -> Registration:
    """Register by an affine map, onto the first picture and then onto the mean."""
    kind = import_module("pystackreg").StackReg
    small, zooms = _small(images)
    stack = np.array([gaussian_filter(x, 20) - gaussian_filter(x, 2) for x in small], float)
    register = kind(kind.AFFINE)
    mean = register.register_transform_stack(stack, reference="first").mean(axis=0)
    matrices = np.array([register.register(mean, image) for image in stack])

    def through(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return points @ matrix[:2, :2].T + matrix[:2, 2]

    return Registration(
        lambda i, points: through(points, np.linalg.pinv(matrices[i])),
        lambda i, points: through(points, matrices[i]),
        zooms,
    )


def carry_points(registration: Registration, given: dict[int, np.ndarray]) -> np.ndarray:
    votes = np.ma.masked_invalid([registration.to_template(*each) for each in given.items()])
    mean = votes.mean(axis=0).filled(np.nan)
    return np.array([registration.to_picture(i, mean) for i in range(len(registration.zooms))])


def carry_masks(
    registration: Registration, given: dict[int, np.ndarray], sizes: Sequence[tuple[int, ...]]
) -> list[np.ndarray]:
    """Give each pixel the label that most of the `given` masks have there."""
    labels = np.unique(np.concatenate([np.unique(mask) for mask in given.values()]))
    side = 2 * SIDE  # the template's cells, and then some room around them
    cells = np.indices((side, side))[::-1].reshape(2, -1).T * 0.6 - 0.1 * SIDE
    shares = np.zeros((len(labels), side * side), np.float32)
    for index, mask in given.items():
        places = registration.to_picture(index, cells).T[::-1]
        shares += np.equal.outer(labels, map_coordinates(mask, places, order=0))
    masks = []
    for index, size in enumerate(sizes):
        grid = working_size(size, SIDE)
        points = (np.indices(grid).reshape(2, -1).T + 0.5) * np.divide(size[:2], grid) - 0.5
        places = (registration.to_template(index, points[:, ::-1]).T[::-1] + 0.1 * SIDE) / 0.6
        places = np.array([resize(plane.reshape(grid), size[:2], mode="edge") for plane in places])
        scores = [map_coordinates(plane.reshape(side, side), places, order=1) for plane in shares]
        masks.append(labels[np.argmax(scores, axis=0)])
    return masks


def _small(images: Sequence[np.ndarray]) -> tuple[list[np.ndarray], np.ndarray]:
    """Return small grey copies at the first one's proportions, and each one's zoom in x and y."""
    height, width = working_size(images[0].shape, SIDE)
    greys = (
        Image.fromarray(np.atleast_3d(image).mean(axis=2, dtype=np.float32)) for image in images
    )
    small = [np.asarray(grey.resize((width, height))) for grey in greys]
    return small, np.divide((height, width), [image.shape[:2] for image in images])[:, ::-1]


PEERS = {"ANTs": by_ants, "StackReg": by_stackreg}
