"""Users' data, in any of the forms that it comes in, as one array or as lazy pictures."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from liefit.backend.streaming import joined, mapped, shard, tall_blocks
from liefit.io import preparing
from liefit.io.arrays import read_array, vectors_like
from liefit.io.checked import ReadingOptions
from liefit.io.collection import Collection, LazyPicture
from liefit.io.dataset import Box, Dataset, Preparation
from liefit.io.files import holds_image_files, image_files, metadata_file, open_file
from liefit.io.metadata import consecutive, label_of, read_metadata, read_pairs
from liefit.io.storage import PathLike
from liefit.io.units import OVERSHOOT

LEAST_SIDE = 8
THREADED_PIXELS = 64**2  # on smaller files, threads mostly wait for each other


def read_images(path: PathLike, **options: Any) -> np.ndarray:
    """Read (n, h, w) or (n, h, w, c) float32 in [0, 1], with the options of `read_dataset`."""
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
    crop: Box | None = None,
    label_column: str | None = None,
    bit_depth: int | None = None,
    pages: str | None = None,
    pairs: PathLike | None = None,
    sequence: bool = False,
) -> Dataset:
    """Read the items of a folder, a zip, an image, or a .npy, .npz, IDX or CSV file.

    Args:
        like: A fitted model. The items are prepared as its training items were.
        max_side: Larger images are scaled down to this many pixels.
        image_shape: Of each row, where a file has one item a row. (d,) keeps them vectors.
        background: The grey level, 0 to 1, behind transparent pixels.
        metadata: A CSV with a row for each file. By default, the folder's metadata.csv.
        skip_unreadable: Whether to leave a damaged image out with a warning.
        crop: The part to keep: left, top, right and bottom, as shares of each image.
        label_column: The title of the labels in a table; without a header, "first" or "last".
        bit_depth: The bits that 16-bit images use. By default, the fewest that hold them all.
        pages: What the pages of a file are, where it does not say: "channels" or "frames".
        pairs: A CSV of the names before and after. `fit` then learns from those pairs.
        sequence: Whether to pair the consecutive frames of each folder, GIF or TIFF.
    """
    given = {"crop": crop, "label_column": label_column, "bit_depth": bit_depth}
    options = ReadingOptions.parse(given | {"pages": pages, "sequence": sequence})
    how = None if like is None else Preparation.kept(like.item_shape_, like.model_.preparation)
    part = read_part(path, how, max_side, image_shape, background, skip_unreadable, options=options)
    return paired(labelled(assemble([part], how), path, metadata, label_column), pairs, sequence)


def read_part(
    path: PathLike,
    how: Preparation | None,
    max_side: int | None,
    image_shape: tuple[int, ...] | None,
    background: float,
    skip_unreadable: bool,
    part: tuple[int, int] = (0, 1),
    options: ReadingOptions | None = None,
    compact: bool = False,
) -> Dataset:
    """Read one shard of the items, at their final size. `assemble` settles what depends on all.

    With `compact`, 8-bit files stay bytes.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    options = options or ReadingOptions()
    how = replace(how or Preparation((), background, bit_depth=None), **options.for_preparation())
    if holds_image_files(path):
        return _image_part(image_files(path), how, max_side, skip_unreadable, part, compact)
    stored = read_array(path, image_shape or how.item_shape or None, options.label_column)
    rows = shard(len(stored.names), *part)
    if stored.images.ndim > 2:
        pictures = Collection.from_arrays(np.asarray(stored.images))
        decoded = _image_part(pictures, how, max_side, False, part, compact)
        values, how = decoded.images, decoded.preparation
    elif how.box:
        raise ValueError(f"crop needs images, and {path} holds vectors")
    else:
        stored = vectors_like(stored, how.columns, path)
        values, how = np.asarray(stored.images[rows], np.float32), stored.preparation
    metadata = stored.metadata and {title: cells[rows] for title, cells in stored.metadata.items()}
    return Dataset(values, stored.names[rows], stored.labels and stored.labels[rows], how, metadata)


def _image_part(
    pictures: Collection,
    how: Preparation,
    max_side: int | None,
    skip: bool,
    part: tuple[int, int],
    compact: bool,
) -> Dataset:
    if len(how.item_shape) == 1:
        raise ValueError("these are images, and the model is of vectors")
    headers = preparing.read_headers(pictures, how.pages, skip, quiet=part[0] > 0)
    as_bytes = compact and all(header.white == 255 for header in headers.values())
    how = preparing.settled(headers, how, max_side, skip, as_bytes)
    n_frames = {member.name: header.n_frames for member, header in headers.items()}
    names = list(n_frames)[shard(len(n_frames), *part)]
    large = any(header.height * header.width > THREADED_PIXELS for header in headers.values())
    return preparing.decode_files(pictures, names, how, skip, as_bytes, n_frames, large)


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
        if how:
            is_grey = len(how.item_shape) == 2
        else:
            is_grey = images.shape[3] == 1 or (images.shape[3] == 3 and all(grey))
        if is_grey:
            images = images[..., 0]
        preparation = replace(preparation, item_shape=images.shape[1:])
    if images.ndim > 2 and images.dtype != np.uint8:
        low = float(extremes.min())
        high = float(extremes.max())
        usual = -0.25 <= low <= high <= 255.5
        stretched = preparation.value_range or (None if usual else (low, high))
        # Values past 1 that a depth has left are too bright, and not in other units.
        scaled = high <= OVERSHOOT or (preparation.bit_depth or 16) < 16
        low, high = stretched or (0, 1 if scaled else 255)
        images = mapped(lambda block: ((block - low) / ((high - low) or 1)).clip(0, 1), images)
        preparation = replace(preparation, value_range=stretched)
    titles = parts[0].metadata or ()
    tables = [part.metadata or {} for part in parts]
    metadata = {title: [cell for table in tables for cell in table[title]] for title in titles}
    known = (labels if any(labels) else None, preparation, metadata or None)
    return Dataset(images, names, *known, aligner=parts[0].aligner)


def labelled(
    dataset: Dataset, path: PathLike, metadata: PathLike | None, label_column: str | None = None
) -> Dataset:
    """Add the columns of a metadata file, and take the labels from among them."""
    if not (file := metadata_file(path, metadata)):
        if label_column and holds_image_files(Path(path).expanduser()):
            raise ValueError(f"label_column needs metadata, and {path} has no metadata.csv")
        return dataset
    columns = read_metadata(file, dataset.names)
    title = label_of(columns, label_column, file)
    labels = columns[title] if title else dataset.labels
    return replace(dataset, labels=labels, metadata=(dataset.metadata or {}) | columns)


def paired(dataset: Dataset, pairs: PathLike | None, sequence: bool) -> Dataset:
    if pairs and sequence:
        raise ValueError("give pairs or sequence, not both")
    if pairs:
        return replace(dataset, pairs=read_pairs(Path(pairs).expanduser(), dataset.names))
    return replace(dataset, pairs=consecutive(dataset.names)) if sequence else dataset


def open_pictures(images: Any, skip: bool = False) -> Collection:
    """Take a path, a dataset, an array, or a list of arrays or of files, each at its own size."""
    if isinstance(images, Collection):
        return images
    if isinstance(images, str | os.PathLike):
        path = Path(images).expanduser()
        if path.exists() and holds_image_files(path):
            return _readable(image_files(path), skip)
        images = read_dataset(path)
    names = images.names if isinstance(images, Dataset) else []
    images = list(images.images if isinstance(images, Dataset) else images)
    if not images:
        raise ValueError("there are no pictures")
    if all(isinstance(image, str | os.PathLike) for image in images):
        paths = dict.fromkeys(map(os.fspath, images))
        files = [LazyPicture(path, partial(open_file, path), path) for path in paths]
        return _readable(Collection(files), skip)
    return Collection.from_arrays(map(_as_array, images, range(len(images))), names)


def _readable(files: Collection, skip: bool) -> Collection:
    files = Collection(list(preparing.read_headers(files, "auto", skip)))
    if skip:  # damage past the header shows only in decoding
        files = Collection(list(files.attempt(lambda file: len(list(file.frames())), skip)))
    return files


def _as_array(image: Any, index: int) -> np.ndarray:
    if getattr(image, "mode", "") in ("P", "RGBA", "CMYK"):  # an image of Pillow's
        image = image.convert("RGB")
    array = np.asarray(image)
    is_image = array.ndim in (2, 3) and array.dtype.kind in "buif"
    if not is_image or min(array.shape[:2]) < LEAST_SIDE:
        raise ValueError(
            f"picture {index} is {array.dtype} of shape {array.shape}; each must be (h, w) or "
            f"(h, w, c) numbers, {LEAST_SIDE} or more a side. Pass one picture as [picture]"
        )
    return array
