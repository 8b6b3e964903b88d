"""What aligning needs of each picture, which is small enough to hold for a whole collection."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from liefit.align.frames import Thumbnail
from liefit.align.matching import Match
from liefit.align.settings import AlignerSettings
from liefit.imaging import tones
from liefit.imaging.sampling import WHOLE, planes_of
from liefit.io.collection import Collection
from liefit.io.dataset import Picture
from liefit.io.pixels import working_size

LEAST_DESCRIPTORS = 16  # channels; a map of fewer is aligned as if it were the picture
MOST_PATCHES = 40  # along the longer side of a map of descriptors


@dataclass(frozen=True)
class View:
    thumbnail: Thumbnail
    descriptors: np.ndarray | None = None  # (c, h, w), if the user's function gives any
    match: Match | None = None  # if poses come from matching descriptors

    def inverted(self) -> "View":
        return replace(self, thumbnail=self.thumbnail.inverted())


def views_of(pictures: Collection, settings: AlignerSettings) -> list[View]:
    if callable(features := settings.features):  # a user's function may not expect threads
        return pictures.map(lambda _, picture: _by_function(picture, features), threaded=False)
    return pictures.map(lambda _, picture: View(_grey(picture)))


def _grey(picture: Picture) -> Thumbnail:
    values = tones.opaque(picture)
    grey = np.zeros(values.shape[:2], np.float32)
    for plane in np.moveaxis(values, 2, 0):
        grey += plane.astype(np.float32)
    return Thumbnail.from_planes([grey.clip(*tones.useful_range(grey), out=grey)], grey.shape)


def _by_function(picture: Picture, features: Callable[[np.ndarray], Any]) -> View:
    values = tones.opaque(picture)
    maps = np.atleast_3d(features(values[..., 0] if values.shape[2] == 1 else values))
    if maps.ndim != 3 or min(maps.shape[:2]) < 2 or not np.isfinite(maps).all():
        raise ValueError(f"features must give a finite (h, w, c) map, not one of {maps.shape}")
    if maps.shape[2] < LEAST_DESCRIPTORS:
        return View(Thumbnail.from_planes(np.moveaxis(maps, 2, 0), values.shape))
    size = working_size(maps.shape, MOST_PATCHES)
    return View(_grey(picture), planes_of(maps[None], size, WHOLE)[0])
