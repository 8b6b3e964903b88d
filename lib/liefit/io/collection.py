"""Pictures of any sizes, each decoded when it is asked for and then let go."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from liefit.backend.threads import for_each
from liefit.io import pixels, preparing
from liefit.io.dataset import Dataset, Picture, Preparation
from liefit.io.files import ImageArrays, ImageFiles, Listing, holds_image_files, image_files
from liefit.io.reading import read_dataset

LEAST_SIDE = 8
Result = TypeVar("Result")


@dataclass(frozen=True)
class Collection:
    files: Listing
    keys: list[str]  # in the listing
    names: list[str]

    @classmethod
    def of(cls, images: Any, skip: bool = False) -> "Collection":
        """From a path, a dataset, an array, or a list of arrays or of files."""
        if isinstance(images, Collection):
            return images
        if isinstance(images, str | os.PathLike):
            if not (path := Path(images).expanduser()).exists():
                raise ValueError(f"{path} does not exist")
            if holds_image_files(path):
                return cls._of_files(image_files(path), skip)
            images = read_dataset(path)
        if isinstance(images, Dataset):
            return replace(cls.of(images.images), names=images.names)
        images = images if isinstance(images, np.ndarray) else list(images)
        if len(images) and all(isinstance(image, str | os.PathLike) for image in images):
            names = list(map(os.fspath, images))
            return cls._of_files(ImageFiles(names, lambda name: Path(name).read_bytes()), skip)
        arrays = ImageArrays([_checked(image, index) for index, image in enumerate(images)])
        if not arrays.names:
            raise ValueError("there are no pictures")
        return cls(arrays, arrays.names, arrays.names)

    @classmethod
    def _of_files(cls, files: ImageFiles, skip: bool) -> "Collection":
        headers = preparing.headers_of(files, "auto", skip)
        preparing.report(files, headers)
        names = list(headers)
        if skip:  # damage past the header shows only in decoding
            names = list(
                preparing.each(names, lambda name: len([*files.pictures(name, "auto")]), skip)
            )
        return cls(files, names, names)

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, rows: Iterable[int]) -> "Collection":
        rows = list(rows)
        return Collection(self.files, [self.keys[i] for i in rows], [self.names[i] for i in rows])

    def picture(self, index: int) -> Picture:
        ((_, picture),) = preparing.pictures(self.files, [self.keys[index]], "auto", False)
        if picture.values.dtype.kind == "f" and not np.isfinite(picture.values).all():
            raise ValueError(f"picture {self.names[index]} contains NaN or infinity")
        return picture

    def holds(self, index: int, path: str | os.PathLike[str]) -> bool:
        """Whether that picture is the file at `path`, or a copy of it."""
        return (
            isinstance(self.files, ImageFiles)
            and self.files.read(self.keys[index]) == Path(path).read_bytes()
        )

    @property
    def are_files(self) -> bool:
        return isinstance(self.files, ImageFiles)

    def shades(self, picture: Picture) -> np.ndarray:
        """(h, w, c): an array's own values, or a file's from 0 to 1 on a white ground."""
        if not self.are_files:
            return picture.values
        return pixels.prepared(picture, Preparation(picture.values.shape))

    def map(self, work: Callable[[int, Picture], Result], threaded: bool = True) -> list[Result]:
        """What `work` gives for each picture, on every core."""
        return for_each(lambda index: work(index, self.picture(index)), range(len(self)), threaded)


def _checked(image: Any, index: int) -> np.ndarray:
    plain = image.convert("RGB") if getattr(image, "mode", "") in ("P", "RGBA", "CMYK") else image
    array = np.asarray(plain)
    if (
        array.ndim not in (2, 3)
        or array.dtype.kind not in "buif"
        or min(array.shape[:2]) < LEAST_SIDE
    ):
        raise ValueError(
            f"picture {index} is {array.dtype} of shape {array.shape}; each must be (h, w) or "
            f"(h, w, c) numbers, {LEAST_SIDE} or more a side. Pass one picture as [picture]"
        )
    return array
