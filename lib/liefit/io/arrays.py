"""Files that hold all the items as one array: .npy, .npz, IDX and CSV."""

import gzip
import logging
import math
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from liefit.io import storage
from liefit.io.dataset import MAX_VALUES, Dataset, Preparation
from liefit.io.rows import Rows, pixel_shape, read_rows

ITEM_KEYS = ("images", "x", "x_train", "data")
LABEL_KEYS = ("labels", "label", "y", "y_train")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
log = logging.getLogger("liefit")


@dataclass(frozen=True)
class StoredArray:
    path: Path
    dataset: Dataset
    shape: tuple[int, ...]  # as the file has it
    channels_first: bool
    rows: Rows | None  # if the file is a table
    key: str | None  # of the items, if the file is an .npz

    @classmethod
    def read(
        cls, path: Path, image_shape: tuple[int, ...] | None, label_column: str | None = None
    ) -> "StoredArray":
        names = labels = rows = key = None
        suffix = path.suffix.lower()
        if suffix in TABLE_SUFFIXES:
            rows = read_rows(path, image_shape, label_column)
            values, names, labels = rows.values, rows.names, rows.labels
        elif suffix in (".npy", ".npz"):
            values, names, labels, key = _read_numpy(path)
        elif suffix == ".gz" or "idx" in path.name.lower() or "ubyte" in path.name.lower():
            values = read_idx(path, MAX_VALUES)
        else:
            raise ValueError(
                f"{path} is not a folder, an image, or a zip, .npy, .npz, IDX or CSV file"
            )
        if (
            values.dtype.kind not in "buif"
            or not 2 <= values.ndim <= 4
            or not 0 < values.size <= MAX_VALUES
        ):
            raise ValueError(
                f"{path} holds {values.dtype} of shape {values.shape}; expected up to "
                f"{MAX_VALUES:,} numbers of shape (n, d), (n, h, w) or (n, h, w, c)"
            )
        shape = values.shape
        channels_first = len(shape) == 4 and shape[1] < min(shape[2:]) and shape[3] != 3
        if values.ndim == 2:
            values = values.reshape(len(values), *_row_shape(values, image_shape, path))
        elif channels_first:
            values = np.moveaxis(values, 1, 3)
        values = values[..., None] if values.ndim == 3 else values
        titles = rows.titles if rows and values.ndim == 2 else None
        dataset = Dataset(
            images=values,
            names=list(map(str, range(len(values)) if names is None else names)),
            labels=None if labels is None else list(map(str, labels)),
            preparation=Preparation(values.shape[1:], columns=titles),
            metadata=rows.metadata if rows and rows.metadata else None,
        )
        return cls(path, dataset, shape, channels_first, rows, key)

    def write(self, items: np.ndarray, folder: Path) -> None:
        """Write a copy of the file, with other items, into `folder`."""
        same = items.shape == self.dataset.images.shape
        items = np.moveaxis(items, 3, 1) if self.channels_first else items
        if same or len(self.shape) == 2:
            items = items.reshape(len(items), *self.shape[1:-1], -1)
        elif len(self.shape) == 3 and items.shape[3] == 1:
            items = items[..., 0]
        if self.rows:
            self.rows.write(items, folder / self.path.name)
        elif self.key:
            arrays = {**np.load(self.path), self.key: items}
            with (folder / self.path.name).open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
        if self.path.suffix.lower() != ".csv":
            storage.write_array(folder / f"{self.path.stem}.npy", items)


def read_array(
    path: Path, image_shape: tuple[int, ...] | None, label_column: str | None = None
) -> Dataset:
    """Read (n, d) vectors or (n, h, w, c) images, with their values as stored."""
    return StoredArray.read(path, image_shape, label_column).dataset


def vectors_like(stored: Dataset, wanted: Sequence[str] | None, path: Path) -> Dataset:
    """Put the columns in the order of a model's, where both have titles."""
    given = stored.preparation.columns
    if not given or not wanted or tuple(wanted) == given:
        return stored
    if sorted(given) != sorted(wanted):
        raise ValueError(f"{path} has the columns {given}, and the model {tuple(wanted)}")
    values = stored.images[:, [given.index(name) for name in wanted]]
    how = replace(stored.preparation, columns=tuple(wanted))
    return replace(stored, images=values, preparation=how)


def _row_shape(rows: np.ndarray, given: tuple[int, ...] | None, path: Path) -> tuple[int, ...]:
    if given and math.prod(given) != rows.shape[1]:
        raise ValueError(
            f"the shape {given} does not fit the {rows.shape[1]} values a row of {path}"
        )
    shape = given or pixel_shape(rows, None) or rows.shape[1:]
    if not given:
        log.info("Taking each row of %s to have the shape %s; see image_shape.", path, shape)
    return shape


def read_idx(path: Path, max_values: int = 2**31) -> np.ndarray:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            high, low, code, n_axes = stream.read(4)
            if high or low:
                raise ValueError("it lacks the IDX signature")
            dtype = np.dtype(IDX_TYPES[code])
            shape = np.frombuffer(stream.read(4 * n_axes), ">u4").tolist()
            if math.prod(shape) > max_values:
                raise ValueError(f"its shape {shape} is past the limit of {max_values:,} values")
            values = np.frombuffer(stream.read(math.prod(shape) * dtype.itemsize), dtype)
            return values.reshape(shape).astype(dtype.newbyteorder("="), copy=False)
    except (ValueError, KeyError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"cannot read {path} as an IDX file: {error}") from error


def _read_numpy(path: Path) -> tuple[np.ndarray, Any, Any, str | None]:
    """Return the items; and from an .npz also their names, their labels and their key."""
    try:
        stored = np.load(path, "r", allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return stored, None, None, None
        if sum(member.file_size for member in stored.zip.infolist()) > MAX_VALUES:
            raise ValueError(f"it unpacks past the limit of {MAX_VALUES:,} bytes; save it as .npy")
        arrays = {key.lower(): np.asarray(array) for key, array in stored.items()}
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        reason = "it holds Python objects, not numbers" if "bject" in str(error) else error
        raise ValueError(f"cannot read {path}: {reason}") from error
    keys = [key for key in ITEM_KEYS if key in arrays][:1]
    keys = keys or [key for key in arrays if arrays[key].ndim > 1]
    if len(keys) != 1:
        raise ValueError(
            f"cannot tell which of {list(arrays)} in {path} has the items; name it 'images'"
        )
    values = arrays[keys[0]]
    columns = {key: a.ravel() for key, a in arrays.items() if (a.size,) == values.shape[:1]}
    labels = next((columns[key] for key in LABEL_KEYS if key in columns), None)
    return values, columns.get("names"), labels, next(k for k in stored if k.lower() == keys[0])
