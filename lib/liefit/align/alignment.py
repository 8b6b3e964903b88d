"""Where each picture lies on the template, and anything carried either way."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from liefit.align.frames import centre_of, parts_of
from liefit.align.kinds import listed
from liefit.align.squares import stretches
from liefit.align.warping import warp_image
from liefit.align.warps import Warps
from liefit.backend.threads import for_each
from liefit.io.collection import Collection
from liefit.io.dataset import Picture
from liefit.io.names import Names
from liefit.io.pixels import with_channels
from liefit.io.reading import open_pictures

SWAP = [1, 0, 2]  # between (x, y), and down and across
# What a picture and another stain of it may share: a path, a file's name, or the numbers in that.
PAIRING_KEYS: list[Callable[[str], Any]] = [
    lambda name: PurePosixPath(name).with_suffix(""),
    lambda name: PurePosixPath(name).stem,
    lambda name: tuple(map(int, re.findall(r"\d+", PurePosixPath(name).stem))) or name,
]


@dataclass(frozen=True)
class Alignment:
    """How some pictures lie on a template.

    Points are (x, y) pixels, with the top left pixel's centre at (0, 0).
    """

    warps: Warps
    template_size: tuple[int, ...]
    names: list[str]
    poses: np.ndarray  # (n, 3, 3): each warp's affine part
    sizes: np.ndarray  # (n, 2): each picture's height and width
    fits: np.ndarray
    outliers: np.ndarray
    square_sizes: np.ndarray  # (n, 2): as `sizes`, once each picture's pixels are made square

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, keys: Any) -> "Alignment":
        """Select pictures by places, names, a slice or a mask."""
        if isinstance(keys, slice) or np.asarray(keys).dtype == bool:
            rows = np.arange(len(self))[keys].tolist()
        else:
            rows = [self.index(key) for key in np.array(keys, object, ndmin=1)]
        names = [self.names[row] for row in rows]
        chosen = (self.poses[rows], self.sizes[rows], self.fits[rows], self.outliers[rows])
        return Alignment(
            self.warps[rows], self.template_size, names, *chosen, self.square_sizes[rows]
        )

    def __repr__(self) -> str:
        return f"Alignment({len(self)} pictures, {self.outliers.sum()} outliers)"

    def index(self, key: int | str) -> int:
        if isinstance(key, int | np.integer):
            return range(len(self))[key]
        return place_of(key, self.names)

    @property
    def table(self) -> pd.DataFrame:
        """Each picture is the template flipped if `mirrored`, turned anticlockwise by `angle`
        degrees, enlarged by `scale`, and moved right and down from the middle by `x` and `y`.
        """
        angles, scales, mirrored = parts_of(stretches(self.sizes, self.square_sizes) @ self.poses)
        middles = self.poses[:, :2] @ np.r_[centre_of(self.template_size), 1]
        y, x = (middles - centre_of(self.sizes)).T
        pose = {"x": x, "y": y, "angle": np.degrees(angles), "scale": scales, "mirrored": mirrored}
        return pd.DataFrame(
            {"name": self.names, **pose, "fit": self.fits, "outlier": self.outliers}
        )

    @property
    def square_warps(self) -> Warps:
        """The warps to the pictures with square pixels, in which shapes are true."""
        to_squares = stretches(self.sizes, self.square_sizes)
        return replace(self.warps, poses=to_squares @ self.warps.poses)

    @property
    def matrices(self) -> np.ndarray:
        """(n, 3, 3): each picture's affine part, from its (x, y, 1) to the template's."""
        return np.linalg.inv(self.poses)[:, SWAP][:, :, SWAP]

    def to_template(self, images: Any, labels: bool = False, fill: Any = None) -> np.ndarray:
        """Warp the pictures, or other channels or masks of them, into an (n, H, W[, c]) array.

        Arrays come back as floats in their own units, and files from 0 to 1. With `labels`, each
        keeps its type and gains no value but `fill`, which is what lies outside a picture: by
        default 0 for labels, and else the median of its border.
        """
        single = len(self) == 1 and getattr(images, "shape", ())[:2] == tuple(self.sizes[0])
        pictures = self._matching(open_pictures([images] if single else images))

        def work(index: int, picture: Picture) -> np.ndarray:
            shape, name = picture.values.shape, self.names[index]
            require_size(pictures.names[index], shape, name, self.sizes[index])
            values = picture.values if labels else pictures.shades(picture)
            return warp_image(
                values, partial(self.warps.to_picture, index), self.template_size, labels, fill
            )

        warped = pictures.map(work)
        channels = max(image.shape[2] for image in warped)
        stacked = np.stack([with_channels(image, channels) for image in warped])
        return stacked[..., 0] if channels == 1 else stacked

    def from_template(
        self, image: ArrayLike, labels: bool = False, fill: Any = None
    ) -> list[np.ndarray]:
        """Warp one image of the template, or one for each picture, onto each picture."""
        images = np.asarray(image)
        if images.shape[:2] == self.template_size and images.ndim < 4:
            images = np.broadcast_to(images, (len(self), *images.shape))
        if images.shape[:3] != (len(self), *self.template_size) or images.ndim > 4:
            raise ValueError(
                f"expected the template's size {self.template_size}, got {np.shape(image)}"
            )

        def work(index: int) -> np.ndarray:
            size = tuple(self.sizes[index].tolist())
            mapping = partial(self.warps.to_template, index)
            warped = warp_image(np.atleast_3d(images[index]), mapping, size, labels, fill)
            return warped.reshape(*size, *images.shape[3:])

        return for_each(work, range(len(self)))

    def points_to_template(self, points: ArrayLike) -> np.ndarray:
        """Move each picture's (n, p, 2) points to the template. A missing one, NaN, stays so."""
        return self._points(self.warps.points_to_template, points)

    def points_from_template(self, points: ArrayLike) -> np.ndarray:
        """Move (p, 2) or (n, p, 2) points of the template to each picture."""
        return self._points(self.warps.points_to_picture, points)

    def _matching(self, pictures: Collection) -> Collection:
        """Pair files with the aligned pictures by name, and arrays or other names in order."""
        by_place = self.names == list(map(str, range(len(self))))
        for key in () if by_place or not pictures.are_files else PAIRING_KEYS:
            places = {key(name): index for index, name in enumerate(pictures.names)}
            wanted = list(map(key, self.names))
            unique = len(places) == len(pictures) and len(set(wanted)) == len(wanted)
            absent = [name for name in self.names if key(name) not in places]
            if unique and not absent:
                return pictures[map(places.__getitem__, wanted)]
            if unique and len(absent) < len(self):
                raise ValueError(
                    f"no image is named after {listed(absent)}; add one for each, or choose the "
                    "pictures that have one with alignment[names]"
                )
        if len(pictures) != len(self):
            raise ValueError(f"expected {len(self)} images, one a picture, got {len(pictures)}")
        return pictures

    def _points(
        self, mapping: Callable[[int, np.ndarray], np.ndarray], points: ArrayLike
    ) -> np.ndarray:
        given = np.asarray(points, float)
        if given.ndim < 2 or given.shape[-1] != 2 or given.shape[:-2] not in ((), (len(self),)):
            raise ValueError(
                f"expected points of shape (p, 2) or ({len(self)}, p, 2), got {given.shape}"
            )
        given = np.broadcast_to(given, (len(self), *given.shape[-2:]))
        moved = [mapping(index, own[:, ::-1]) for index, own in enumerate(given)]
        return np.reshape(moved, given.shape)[..., ::-1]


def require_size(what: str, shape: tuple[int, ...], name: str, size: np.ndarray) -> None:
    height, width = size
    if shape[:2] != (height, width):
        raise ValueError(
            f"{what} has the size {shape[1]} × {shape[0]}, and the picture {name} "
            f"that it goes with has {width} × {height}"
        )


def place_of(name: Any, names: list[str]) -> int:
    if len(places := Names(names).one_file(os.fspath(name), "the name")) != 1:
        raise ValueError(
            f"{os.fspath(name)!r} is not one of the pictures, which are named like {names[0]!r}"
        )
    return places[0]
