"""ANTs and StackReg. Each gives the points of every picture, carried from each of the first few."""

from collections.abc import Sequence
from importlib import import_module
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from liefit.io.pixels import working_size
from PIL import Image
from scipy.ndimage import gaussian_filter

Carried = np.ndarray  # (sources, n, p, 2)
# Both are given dark lines on a flat ground. On raw wings each missed by four times as much.
SIDE = 160  # pixels. On six wings, 240 took ANTs twice as long for 0.03% less


def by_ants(images: Sequence[np.ndarray], given: np.ndarray) -> Carried:
    """Run `build_template` on up to eight pictures, and then SyN of each onto that."""
    ants = import_module("ants")
    small, zooms = _small(images)
    small = [np.maximum(gaussian_filter(image, 10) - image, 0) for image in small]
    pictures = [ants.from_numpy(np.ascontiguousarray(image.T)) for image in small]
    how = {"type_of_transform": "SyNRA", "syn_metric": "CC", "syn_sampling": 4}
    with TemporaryDirectory() as folder:
        template = ants.build_template(
            pictures[0], pictures[:8], iterations=2, output_dir=folder, **how
        )
        warps = [
            ants.registration(template, picture, outprefix=f"{folder}/to{i}-", **how)
            for i, picture in enumerate(pictures)
        ]

        def through(points: np.ndarray, files: list[str], inverted: list[bool]) -> np.ndarray:
            table = pd.DataFrame(points.reshape(-1, 2), columns=["x", "y"])
            moved = ants.apply_transforms_to_points(2, table, files, inverted)
            return moved.to_numpy().reshape(points.shape)

        shared = np.array(
            [
                through((p + 0.5) * zooms[i] - 0.5, warps[i]["invtransforms"], [True, False])
                for i, p in enumerate(given)
            ]
        )
        carried = [through(shared, warp["fwdtransforms"], [False, False]) for warp in warps]
    return (np.stack(carried, axis=1) + 0.5) / zooms[:, None] - 0.5


def by_stackreg(images: Sequence[np.ndarray], given: np.ndarray) -> Carried:
    """Register by an affine map, onto the first picture and then onto the mean."""
    kind = import_module("pystackreg").StackReg
    small, zooms = _small(images)
    stack = np.array([gaussian_filter(x, 20) - gaussian_filter(x, 2) for x in small], float)
    register = kind(kind.AFFINE)
    mean = register.register_transform_stack(stack, reference="first").mean(axis=0)
    matrices = np.array([register.register(mean, image) for image in stack])
    starts = np.insert((given + 0.5) * zooms[: len(given), None] - 0.5, 2, 1, axis=2)
    shared = starts @ np.linalg.inv(matrices[: len(given)]).mT
    return ((shared[:, None] @ matrices.mT)[..., :2] + 0.5) / zooms[:, None] - 0.5


def _small(images: Sequence[np.ndarray]) -> tuple[list[np.ndarray], np.ndarray]:
    """Return small grey copies at the first one's proportions, and each one's zoom in x and y."""
    size = working_size(images[0].shape, SIDE)[::-1]
    small = [np.asarray(Image.fromarray(image).convert("F").resize(size)) for image in images]
    return small, np.divide(size, [image.shape[1::-1] for image in images])


PEERS = {"ANTs": ("ants", by_ants), "StackReg": ("pystackreg", by_stackreg)}  # with their modules
