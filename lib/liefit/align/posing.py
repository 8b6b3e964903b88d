"""For a model that learns in the aligned frame: images into that frame, and changes back out.

Only the pose is taken out, since shape is what such a model is to learn.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from liefit.align import schema
from liefit.align.frames import Frame, moved, parts_of
from liefit.align.model import AlignerModel
from liefit.align.settings import AlignerSettings
from liefit.align.warping import warp_image
from liefit.backend.streaming import allocate
from liefit.io.dataset import Dataset, Picture, Preparation
from liefit.io.pixels import working_size
from liefit.io.reading import open_pictures

SETTINGS = {"warp": "similarity", "features": "edges", "mirror": False}
FEATHER = 0.04  # of the template's side, over which a change fades out at its border


def aligned_dataset(
    images: Any, max_side: int | None, device: str = "auto", skip: bool = False
) -> Dataset:
    """Pose the pictures on their own template, at up to `max_side` pixels."""
    pictures = open_pictures(images, skip)
    if len(pictures) < 2:
        raise ValueError("too few samples: 2 images are needed, and there is 1 sample")
    aligner = AlignerModel.from_pictures(
        pictures, AlignerSettings.parse(SETTINGS | {"device": device}), None
    )
    if not aligner.has_common_shape:
        warnings.warn("These pictures show no common shape to align them by.", stacklevel=2)
    if count := aligner.fitted.outliers.sum():
        warnings.warn(
            f"{count} pictures fit the others poorly; `liefit align` lists them.", stacklevel=2
        )
    size = working_size(aligner.template.size, max_side)
    posed_images = allocate(
        (len(pictures), *size, np.atleast_3d(aligner.image).shape[2]), np.empty(0, np.float32)
    )

    def work(index: int, picture: Picture) -> None:
        posed = Posed(aligner.fitted.warps.poses[index], aligner.template.size)
        posed_images[index] = posed.onto(pictures.shades(picture), size)

    pictures.map(work)
    values = posed_images[..., 0] if posed_images.shape[3] == 1 else posed_images
    folders = [name.rpartition("/")[0] for name in pictures.names]
    how = Preparation(values.shape[1:], bit_depth=None)
    return Dataset(
        values,
        pictures.names,
        folders if any(folders) else None,
        how,
        aligner=schema.to_file(aligner),
    )


@dataclass(frozen=True)
class Posed:
    """Where one image lies."""

    pose: np.ndarray
    template_size: tuple[int, ...]

    @classmethod
    def each(cls, aligner: AlignerModel, images: Any) -> list["Posed"]:
        poses = aligner.align(open_pictures(images)).warps.poses
        return [cls(pose, aligner.template.size) for pose in poses]

    @property
    def size(self) -> tuple[int, ...]:
        """The template's size, at this image's resolution."""
        return tuple(
            np.ceil(np.multiply(self.template_size, parts_of(self.pose)[1])).astype(int).tolist()
        )

    def matrix(self, size: tuple[int, ...]) -> np.ndarray:
        """Return the matrix from the template, at that size, to the image's places."""
        return self.pose @ Frame.covering(self.template_size).from_grid(size)

    def onto(self, image: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        """Beyond the image its edge goes on, since a border would be learned as a shape."""
        last = np.reshape(image.shape[:2], (2, 1, 1)).astype(np.float32) - 1
        return warp_image(
            image, lambda places: moved(self.matrix(size), places).clip(0, last), size
        )

    def changed(self, image: np.ndarray, change: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Change an (H, W, c) image as it lies on the template. No change leaves it exact."""
        before = self.onto(image, self.size)
        ramps = (np.minimum(np.arange(n), np.arange(n)[::-1]) / (FEATHER * n) for n in self.size)
        fade = np.outer(*(ramp.clip(0, 1).astype(np.float32) for ramp in ramps))[..., None]
        back = partial(moved, np.linalg.inv(self.matrix(self.size)))
        return image + warp_image((change(before) - before) * fade, back, image.shape[:2], fill=0)
