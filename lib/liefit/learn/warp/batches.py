"""A user's images, sorted into groups on which a model lies alike."""

import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from liefit.io import pixels
from liefit.io.collection import Collection
from liefit.io.dataset import Dataset, Preparation
from liefit.io.files import holds_image_files, image_files
from liefit.io.items import as_numbers, image_axes
from liefit.io.preparing import read_headers
from liefit.learn.warp.inputs import as_images, has_proportions
from liefit.learn.warp.laid import Laid
from liefit.learn.warp.model import WarpModel
from liefit.learn.warp.placing import Placer, not_found
from liefit.learn.warp.spots import Spot


@dataclass(frozen=True)
class Group:
    rows: np.ndarray  # of its images among all
    images: np.ndarray  # (n, H, W, c)
    white: float
    laid: Laid  # on the middle, if the thing is not found
    is_found: bool


class Batch:
    def __init__(self, placer: Placer, x: Any) -> None:
        """`x` is an array, a dataset, a list of arrays, or files, which are read one at a time."""
        self.placer = placer
        self.model = placer.model
        self.names = list(x.names) if isinstance(x, Collection | Dataset) else []
        is_mixed = isinstance(x, list | tuple) and len(set(map(np.shape, x))) > 1
        self.x = x = (
            x if isinstance(x, Collection) or (is_mixed and placer.searches) else as_numbers(x)
        )
        self.array = None if isinstance(x, Collection | list | tuple) else self._images(x)

    def __len__(self) -> int:
        return len(self.x)

    def groups(self, outcome: str) -> Iterator[Group]:
        """Yield every image once. A warning names those without the thing, and their `outcome`."""
        lost = []
        for start, images in enumerate(self._parts()):
            white = self.model.white_of(images)
            by_spot = defaultdict(list)
            for row, spot in enumerate(self.placer.spots(images, white)):
                by_spot[spot].append(row)
            for spot, rows in by_spot.items():
                laid = Laid(
                    self.model, spot or Spot.middle(images.shape[1:], self.model.item_shape)
                )
                own = images if len(rows) == len(images) else images[rows]
                yield Group(np.add(rows, start), own, white, laid, spot is not None)
            lost += [start + row for row in by_spot.get(None, ())]
        if lost:
            names = [self.names[row] if self.names else f"image {row}" for row in lost]
            warnings.warn(not_found(names, outcome), stacklevel=4)

    def gathered(self, work: Callable[[Group], np.ndarray], outcome: str) -> Any:
        """Return the rows that `work` gives, in order: as an array, or a list if sizes differ."""
        parts = [(group.rows, work(group)) for group in self.groups(outcome)]
        if len(parts) == 1:
            return parts[0][1]
        by_row = {row: own for rows, part in parts for row, own in zip(rows, part, strict=True)}
        results = [by_row[row] for row in range(len(self))]
        return np.asarray(results) if len(set(map(np.shape, results))) == 1 else results

    def changed(self, work: Callable[[Group], np.ndarray]) -> Any:
        """Return the images that `work` makes of each group, with the axes that they came with."""

        def or_copied(group: Group) -> np.ndarray:
            if group.is_found:
                return work(group)
            return group.images.astype(float if group.images.dtype == float else np.float32)

        results = self.gathered(or_copied, "nothing is changed there")
        if self.array is not None:
            return results.reshape(self.x.shape)
        if len(self.model.item_shape) > 2:
            return results
        if isinstance(results, list):
            return [result[..., 0] for result in results]
        return results[..., 0]

    def items(self, outcome: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the images as training images, in those units, and in which the thing is found."""
        found = np.zeros(len(self), bool)

        def work(group: Group) -> np.ndarray:
            found[group.rows] = group.is_found
            return group.laid.items(group.images) * (self.model.preprocessor.white / group.white)

        return self.gathered(work, outcome), found

    def _images(self, x: Any) -> np.ndarray:
        return as_images(x, self.model.item_shape, self.placer.searches)

    def _parts(self) -> Iterator[np.ndarray]:
        if self.array is not None:
            yield self.array
        elif isinstance(self.x, Collection):
            yield from map(self._decoded, self.x.members)
        else:
            yield from (self._images(np.asarray(image)[None]) for image in self.x)

    def _decoded(self, file: Any) -> np.ndarray:
        """Read a file at its own size, and in the units of the training files."""
        how = Preparation.kept(self.model.item_shape, self.model.preparation)
        (picture,) = file.decoded(how.pages)
        own_size = replace(how, item_shape=picture.values.shape, crop=None, box=None)
        shades = pixels.prepared(picture, own_size)
        if how.value_range:
            low, high = how.value_range
            shades = ((shades - low) / ((high - low) or 1)).clip(0, 1)
        return pixels.with_channels(shades, image_axes(how.item_shape)[2])[None]


def files_at_own_size(placer: Placer, path: Path) -> Collection | None:
    """Return a path's pictures, unless they are to be read as the training images were."""
    model = placer.model
    how = Preparation.kept(model.item_shape, model.preparation)
    if not (placer.searches and path.exists() and holds_image_files(path)) or how.box or how.crop:
        return None
    headers = read_headers(files := image_files(path), how.pages, skip=False, quiet=True).values()
    if any(header.n_frames > 1 for header in headers):
        return None
    alike = all(has_proportions(header.upright_size, model.item_shape) for header in headers)
    return None if alike and not model.aligner else files


def are_measurements(model: WarpModel, x: Any) -> bool:
    """Tell whether the values have units of their own. Floats may be any image, once read."""
    how = Preparation.kept(model.item_shape, model.preparation)
    if how.value_range or (isinstance(x, Dataset) and x.preparation.value_range):
        return True
    if isinstance(x, str | os.PathLike) and (path := Path(x).expanduser()).exists():
        files = image_files(path).members if holds_image_files(path) else ()
        return any(
            file.attempt(lambda own: own.header(how.pages).white == 1, False) for file in files
        )
    return getattr(x, "dtype", None) in (np.int8, np.int16, np.int32)
