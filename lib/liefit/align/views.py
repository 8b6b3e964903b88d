"""What aligning needs of each picture, which is small enough to hold for a whole collection."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from liefit.align import pretrained
from liefit.align.frames import WORKING_SIDE, Thumbnail
from liefit.align.settings import AlignerSettings
from liefit.imaging.sampling import WHOLE, planes_of
from liefit.io.collection import Collection
from liefit.io.dataset import Picture
from liefit.io.pixels import working_size

LEAST_DESCRIPTORS = 16  # channels; a map of fewer is aligned as if it were the picture
MOST_PATCHES = 40  # along the longer side of a map of descriptors


@dataclass(frozen=True)
class View:
    """What aligning needs of one picture."""

    thumbnail: Thumbnail
    descriptors: Any = None  # (h, w, C), if poses come from matching


def views_of(
    pictures: Collection,
    settings: AlignerSettings,
    side: int = WORKING_SIDE,
    described: bool = True,
) -> list[View]:
    """Unless `described`, without a network's descriptors, which take far longer than the rest."""
    # A network uses every core by itself, and a user's function may not expect threads.
    threaded = settings.features == "edges"
    return pictures.map(lambda _, picture: _view(picture, settings, side, described), threaded)


def _view(picture: Picture, settings: AlignerSettings, side: int, described: bool) -> View:
    values = picture.values
    if picture.alpha is not None:  # on a ground that is unlike the thing, whatever its colour
        opacity = picture.alpha[..., None] / np.float32(picture.white)
        ground = picture.white * (
            np.sum(values * opacity) < np.sum(opacity) * values.shape[2] * picture.white / 2
        )
        values = values * opacity + ground * (1 - opacity)
    planes: Iterable[Any] = [sum(values[..., c].astype(np.float32) for c in range(values.shape[2]))]
    descriptors = None
    if callable(settings.features):
        descriptors = np.atleast_3d(
            settings.features(values[..., 0] if values.shape[2] == 1 else values)
        )
        if (
            descriptors.ndim != 3
            or min(descriptors.shape[:2]) < 2
            or not np.isfinite(descriptors).all()
        ):
            raise ValueError(
                f"features must give a finite (h, w, c) map, not one of shape {descriptors.shape}"
            )
        if descriptors.shape[2] < LEAST_DESCRIPTORS:
            planes, descriptors = np.moveaxis(descriptors, 2, 0), None
    elif settings.features == "pretrained" and described:
        descriptors = pretrained.descriptors(values, settings.weights)
    return View(
        Thumbnail.from_planes(planes, values.shape, side),
        None if descriptors is None else _small(descriptors),
    )


def _small(descriptors: np.ndarray) -> np.ndarray:
    size = working_size(descriptors.shape, MOST_PATCHES)
    return np.moveaxis(planes_of(descriptors[None], size, WHOLE)[0], 0, 2)
