"""Files that hold all the items as one array: .npy, .npz, IDX and CSV."""

import logging
import math
import zipfile
import zlib
from pathlib import Path

import numpy as np

from liefit.backend.streaming import spaced
from liefit.data.dataset import MAX_VALUES, Dataset, Preparation
from liefit.data.idx import read_idx
from liefit.data.tables import read_items

ITEM_KEYS = ("images", "x", "x_train", "data")
LABEL_KEYS = ("labels", "label", "y", "y_train")
log = logging.getLogger("liefit")


def read_array(path: Path, image_shape: tuple[int, ...] | None) -> Dataset:
    """(n, d) vectors or (n, h, w, c) images, with their values as stored."""
    names = labels = columns = None
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv", ".txt"):
        values, about, columns = read_items(path)
        names = about.get("name")
        labels = about.get("label")
        if columns is None and labels is None and _pixel_shape(values[:, 1:], image_shape):
            labels = values[:, 0].astype(int)
            values = values[:, 1:]  # as MNIST is passed around
    elif suffix in (".npy", ".npz"):
        values, names, labels = _read_numpy(path)
    elif suffix in (".gz", ".idx") or "idx" in path.name.lower() or "ubyte" in path.name.lower():
        values = read_idx(path, MAX_VALUES)
    else:
        raise ValueError(f"{path} is not a folder, an image, or a zip, .npy, .npz, IDX or CSV file")
    if (
        values.dtype.kind not in "buif"
        or not 2 <= values.ndim <= 4
        or not 0 < values.size <= MAX_VALUES
    ):
        raise ValueError(
            f"{path} holds {values.dtype} of shape {values.shape}; expected up to {MAX_VALUES:,} "
            "numbers of shape (n, d), (n, h, w) or (n, h, w, c)"
        )
    if values.ndim == 2:
        values = values.reshape(len(values), *_row_shape(values, image_shape, path))
    elif values.ndim == 4 and values.shape[1] < values.shape[3] and values.shape[3] not in (1, 3):
        values = np.moveaxis(values, 1, 3) if values.shape[1] < values.shape[2] else values
    values = values[..., None] if values.ndim == 3 else values
    return Dataset(
        values,
        [str(name) for name in (range(len(values)) if names is None else names)],
        None if labels is None else [str(label) for label in labels],
        Preparation(values.shape[1:], columns=columns if values.ndim == 2 else None),
    )


def _pixel_shape(rows: np.ndarray, given: tuple[int, ...] | None) -> tuple[int, ...] | None:
    """Rows are square images if they have 64 or more whole numbers from 0 to 255."""
    if given:
        return given if len(given) > 1 and math.prod(given) == rows.shape[1] else None
    side = math.isqrt(rows.shape[1])
    sample = spaced(rows, 1000).astype(float)
    whole = side >= 8 and side**2 == rows.shape[1] and (sample == sample.round().clip(0, 255)).all()
    return (side, side) if whole else None


def _row_shape(rows: np.ndarray, given: tuple[int, ...] | None, path: Path) -> tuple[int, ...]:
    if given and math.prod(given) != rows.shape[1]:
        raise ValueError(
            f"the shape {given} does not fit the {rows.shape[1]} values a row of {path}"
        )
    shape = given or _pixel_shape(rows, None) or rows.shape[1:]
    if not given:
        log.info(
            "Taking each row of %s to have the shape %s; image_shape changes that.", path, shape
        )
    return shape


def _read_numpy(path: Path) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    try:
        stored = np.load(path, "r", allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return stored, None, None
        if sum(member.file_size for member in stored.zip.infolist()) > MAX_VALUES:
            raise ValueError(f"it unpacks past the limit of {MAX_VALUES:,} bytes; save it as .npy")
        arrays = {key.lower(): np.asarray(array) for key, array in stored.items()}
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        reason = "it holds Python objects, not numbers" if "bject" in str(error) else error
        raise ValueError(f"cannot read {path}: {reason}") from error
    keys = [key for key in ITEM_KEYS if key in arrays][:1] or [
        k for k in arrays if arrays[k].ndim > 1
    ]
    if len(keys) != 1:
        raise ValueError(
            f"cannot tell which of {list(arrays)} in {path} has the items; name it 'images'"
        )
    values = arrays[keys[0]]
    columns = {key: a.ravel() for key, a in arrays.items() if (a.size,) == values.shape[:1]}
    return (
        values,
        columns.get("names"),
        next((columns[k] for k in LABEL_KEYS if k in columns), None),
    )
