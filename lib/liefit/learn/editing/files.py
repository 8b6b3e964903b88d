"""Every picture of a folder, a zip or an array, changed and written under its own name."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tqdm import tqdm

from liefit.io import preparing, storage
from liefit.io.arrays import StoredArray, vectors_like
from liefit.io.dataset import Picture
from liefit.io.files import ImageArrays, holds_image_files, image_files
from liefit.io.formats import encoded
from liefit.io.items import as_numbers
from liefit.io.outputs import Outputs
from liefit.learn.editing.edit import Edit

log = logging.getLogger("liefit")


def edit_files(
    change: Callable[[Picture], Picture],
    source: Path,
    out: Path | Outputs,
    pages: str,
    skip: bool,
) -> int:
    """Each image under its own name, with all its frames. Returns how many were written."""
    outputs = out if isinstance(out, Outputs) else Outputs(out, [source])
    with outputs.staged() as folder:
        return write_changed(lambda _, one: change(one), source, outputs, folder, pages, skip)


def write_changed(
    change: Callable[[str, Picture], Picture],
    source: Path,
    outputs: Outputs,
    folder: Path,
    pages: str,
    skip: bool,
) -> int:
    """Into the `folder` that `outputs` has staged. `change` is told each picture's name."""
    files = image_files(source)
    outputs.check_apart()
    outputs.check(files.spellings[name] for name in files.names)
    headers = preparing.headers_of(files, pages, skip)
    preparing.report(files, headers)
    count = 0
    for name in tqdm(headers, unit=" images", disable=None, leave=False):
        for frames in preparing.each([name], lambda n: [*files.pictures(n, pages)], skip).values():
            names = [f"{name}#{i}" for i in range(len(frames))] if frames[1:] else [name]
            try:
                data = encoded(*map(change, names, frames))
            except ValueError as error:
                if not skip:
                    raise ValueError(f"cannot edit {name}: {error}") from error
                log.warning("Skipping %s: %s", name, error)
                continue
            with storage.atomic(folder / files.spellings[name]) as partial:
                partial.write_bytes(data)
            count += 1
    return count


def edit_array(edit: Edit, source: Path, out: Path | Outputs) -> int:
    """In the file's own form, with all else that it holds; and, but for a CSV, as .npy too."""
    outputs = out if isinstance(out, Outputs) else Outputs(out, [source])
    how = edit.preparation
    stored = StoredArray.read(source, how.item_shape)
    data = vectors_like(stored.dataset, how.columns, source)
    items = as_numbers(data.images)
    if items.ndim == 2:
        moved = edit.of_items(items)
        if (titles := stored.dataset.preparation.columns) and data.preparation.columns:
            moved = moved[:, [*map(data.preparation.columns.index, titles)]]
    else:
        arrays = ImageArrays(items)
        each = preparing.pictures(arrays, arrays.names, "auto", False)
        moved = np.array([edit.of_picture(picture).values for _, picture in each])
    with outputs.staged() as folder:
        stored.write(moved, folder)
    return len(moved)


def edit_source(edit: Edit, source: Path, out: Path | Outputs, skip: bool) -> int:
    if not holds_image_files(source):
        return edit_array(edit, source, out)
    return edit_files(edit.of_picture, source, out, edit.preparation.pages, skip)
