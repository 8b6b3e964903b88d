"""Users' data, in any of the forms that it comes in, as one array."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from liefit.backend.streaming import allocate, joined, mapped, shard, subset, tall_blocks
from liefit.backend.threads import thread_count
from liefit.data import pixels
from liefit.data.arrays import read_array
from liefit.data.dataset import MAX_VALUES, Dataset, Preparation
from liefit.data.files import ImageFiles, holds_image_files, image_files, metadata_file
from liefit.data.storage import PathLike
from liefit.data.tables import read_labels

log = logging.getLogger("liefit")


def read_images(path: PathLike, **options: Any) -> np.ndarray:
    """float32 in [0, 1], (n, h, w) or (n, h, w, c). The options are those of `read_dataset`."""
    return read_dataset(path, **options).images


def read_dataset(
    path: PathLike,
    *,
    like: Any = None,
    max_side: int | None = None,
    image_shape: tuple[int, ...] | None = None,
    background: float = 1.0,
    metadata: PathLike | None = None,
    skip_unreadable: bool = False,
) -> Dataset:
    """The items of a folder, a zip, an image, or a .npy, .npz, IDX or CSV file.

    Args:
        like: A fitted model. The items are prepared as its training items were.
        max_side: Larger images are scaled down to this many pixels.
        image_shape: Of each row, where a file has one item a row. (d,) keeps them vectors.
        background: The grey level, 0 to 1, behind transparent pixels.
        metadata: A CSV of labels by file name. By default, the folder's metadata.csv.
        skip_unreadable: Whether to leave a damaged image out with a warning.
    """
    how = None
    if like is not None:
        shape = like.item_shape_
        kept = like.model_.preparation or {}
        how = Preparation(**kept | {"item_shape": shape})
    part = read_part(path, how, max_side, image_shape, background, skip_unreadable)
    return labelled(assemble([part], how), path, metadata)


def read_part(
    path: PathLike, how: Preparation | None, max_side: int | None,
    image_shape: tuple[int, ...] | None, background: float, skip_unreadable: bool,
    part: tuple[int, int] = (0, 1),
) -> Dataset:  # fmt: skip
    """One shard of the items, at their final size. `assemble` settles what depends on all."""
    path = Path(path).expanduser()
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    if not holds_image_files(path):
        return _array_part(path, how, max_side, image_shape, part)
    files = image_files(path)
    shapes = _each(files, files.names, lambda _, data: pixels.peek(data), skip_unreadable)
    if not shapes:
        raise ValueError(f"none of the images in {path} can be read")
    if how is None:
        size = Counter(shape[:2] for shape in shapes.values()).most_common(1)[0][0]
        channels = max(shape[2] for shape in shapes.values())
        how = Preparation((*pixels.working_size(size, max_side), channels), background)
    elif len(how.item_shape) == 1:
        raise ValueError(f"{path} holds images, and the model is of vectors")
    if len(shapes) * math.prod(how.item_shape) > MAX_VALUES:
        raise ValueError(
            f"the images of {path} are past the limit of {MAX_VALUES:,} values; lower max_side"
        )
    return decode_files(files, list(shapes)[shard(len(shapes), *part)], how, skip_unreadable)


def decode_files(
    files: ImageFiles, names: list[str], how: Preparation, skip: bool, as_bytes: bool = False
) -> Dataset:
    shape = (*how.item_shape, 1)[:3]
    images = allocate((len(names), *shape), np.empty(0, np.uint8 if as_bytes else np.float32))

    def decode(index: int, data: bytes) -> int:
        image = pixels.with_channels(pixels.decode(data, how), shape[2])
        images[index] = np.round(255 * image.clip(0, 1)) if as_bytes else image
        return index

    done = _each(files, names, decode, skip)
    if len(done) < len(names):
        images = subset(images, np.array([*done.values()], int))
    folders = [str(PurePosixPath(name).parent).removesuffix(".") for name in done]
    return Dataset(images, list(done), folders, how)


def _each(
    files: ImageFiles, names: list[str], work: Callable[[int, bytes], Any], skip: bool
) -> dict[str, Any]:
    def attempt(index: int) -> Any:
        try:
            return work(index, files.read(names[index]))
        except Exception as error:  # decoders raise almost any type on damaged bytes
            reason = str(error).split(" <_io.")[0]
            if isinstance(error, pixels.TooLarge) or not skip:
                hint = (
                    "" if isinstance(error, pixels.TooLarge) else "; skip_unreadable leaves it out"
                )
                raise ValueError(f"cannot read {names[index]}: {reason}{hint}") from error
            log.warning("Skipping %s: %s", names[index], reason)
            return None

    with ThreadPoolExecutor(thread_count()) as pool:
        results = zip(names, pool.map(attempt, range(len(names))), strict=True)
        return {name: result for name, result in results if result is not None}


def _array_part(
    path: Path, how: Preparation | None, max_side: int | None,
    image_shape: tuple[int, ...] | None, part: tuple[int, int],
) -> Dataset:  # fmt: skip
    stored = read_array(path, image_shape or (how.item_shape if how else None))
    rows = shard(len(stored.names), *part)
    values = stored.images[rows]
    labels = stored.labels and stored.labels[rows]
    if values.ndim == 2:
        given = stored.preparation.columns
        if given and how and (wanted := how.columns) and tuple(wanted) != given:
            if sorted(given) != sorted(wanted):
                raise ValueError(f"{path} has the columns {given}, and the model {tuple(wanted)}")
            values = values[:, [given.index(name) for name in wanted]]
            stored = replace(stored, preparation=how)
        return Dataset(
            np.asarray(values, np.float32), stored.names[rows], labels, stored.preparation
        )
    if how is None:
        how = Preparation((*pixels.working_size(values.shape[1:], max_side), values.shape[3]))
    elif len(how.item_shape) == 1:
        raise ValueError(f"{path} holds images, and the model is of vectors")
    height, width, channels = (*how.item_shape, 1)[:3]
    images = allocate((len(values), height, width, channels), np.empty(0, np.float32))
    for index, image in enumerate(values):
        images[index] = pixels.with_channels(
            pixels.resized(pixels.scaled(image), height, width), channels
        )
    return Dataset(images, stored.names[rows], labels, how)


def assemble(parts: Sequence[Dataset], how: Preparation | None = None) -> Dataset:
    """Join shards; make images grey if all of them are, and bring their values to 0–1."""
    images = joined([part.images for part in parts])
    names = [n for p in parts for n in p.names]
    labels = [label for part in parts for label in part.labels or ()]
    if not names:
        raise ValueError("none of the images can be read")
    rows = images.reshape(len(images), -1)
    extremes = mapped(lambda block: np.stack([block.min(axis=1), block.max(axis=1)], axis=1), rows)
    if len(bad := np.flatnonzero(~np.isfinite(extremes).all(axis=1))):
        raise ValueError(f"item {names[bad[0]]} contains NaN or infinity")
    preparation = parts[0].preparation
    if images.ndim > 2:
        grey = ((images[r] == images[r, ..., :1]).all() for r in tall_blocks(images))
        if (
            len(how.item_shape) == 2
            if how
            else images.shape[3] == 1 or (images.shape[3] == 3 and all(grey))
        ):
            images = images[..., 0]
        low = float(extremes.min())
        high = float(extremes.max())
        own = preparation.value_range or (None if -0.25 <= low <= high <= 255.5 else (low, high))
        low, high = own or (0, 1 if high <= 1.5 else 255)
        images = mapped(lambda block: ((block - low) / ((high - low) or 1)).clip(0, 1), images)
        preparation = replace(preparation, item_shape=images.shape[1:], value_range=own)
    return Dataset(images, names, labels if any(labels) else None, preparation)


def labelled(dataset: Dataset, path: PathLike, metadata: PathLike | None) -> Dataset:
    file = metadata_file(path, metadata)
    return replace(dataset, labels=read_labels(file, dataset.names)) if file else dataset
