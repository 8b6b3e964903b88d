"""Every picture of a folder, a zip or an array, changed and written under its own name."""

import glob
import logging
from collections.abc import Callable
from operator import is_
from pathlib import Path

import numpy as np
from tqdm import tqdm

from liefit.io.arrays import StoredArray, vectors_like
from liefit.io.collection import Collection
from liefit.io.dataset import Picture
from liefit.io.files import holds_image_files, image_files
from liefit.io.formats import encoded
from liefit.io.items import as_numbers
from liefit.io.masks import owner_of
from liefit.io.names import Names
from liefit.io.outputs import Outputs
from liefit.io.preparing import read_headers
from liefit.io.temporary import explaining
from liefit.learn.editing.base import ModelEdit

log = logging.getLogger("liefit")


def edit_source(edit: ModelEdit, source: Path, out: Path | Outputs, skip: bool) -> int:
    """Write a moved copy of every item in the form that it came in, and return their number."""
    outputs = out if isinstance(out, Outputs) else Outputs(out, [source])
    outdated: list[str] = []
    with outputs.staged(outdated) as folder:
        if not holds_image_files(source):
            return _edit_array(edit, source, folder)
        pages = edit.preparation.pages
        count = write_changed(
            lambda name, picture: edit.move_picture(picture, name),
            source,
            outputs,
            folder,
            pages,
            skip,
        )
        outdated += outdated_masks(outputs.folder, folder)
    return count


def write_changed(
    change: Callable[[str, Picture], Picture],
    source: Path,
    outputs: Outputs,
    folder: Path,
    pages: str,
    skip: bool,
) -> int:
    """Write each image, with all its frames, into the `folder` that `outputs` has staged.

    `change` is given each frame's name and picture, and returns that picture to have it copied.
    """
    files = image_files(source)
    outputs.check_apart()
    outputs.check(file.spelling for file in files.members)
    count = 0
    for file in tqdm(read_headers(files, pages, skip), unit=" images", disable=None, leave=False):
        if not (frames := file.decoded(pages, skip)):
            continue
        try:
            changed = list(map(change, file.frame_names(len(frames)), frames))
            # Encoding again would alter a JPEG.
            data = file.read_bytes() if all(map(is_, changed, frames)) else encoded(*changed)
        except ValueError as error:
            if not skip:
                raise ValueError(f"cannot edit {file.name}: {error}") from error
            log.warning("Skipping %s: %s", file.name, error)
            continue
        with explaining(outputs.folder / file.spelling):
            (folder / file.spelling).parent.mkdir(parents=True, exist_ok=True)
            (folder / file.spelling).write_bytes(data)
        count += 1
    return count


def outdated_masks(home: Path, staged: Path) -> list[str]:
    """Return patterns for the masks that an earlier run left of the pictures that are staged."""
    masks = home / "masks"
    if not masks.is_dir():
        return []
    new = Names(
        [path.relative_to(staged).as_posix() for path in staged.rglob("*") if path.is_file()]
    )
    names = [path.relative_to(masks).as_posix() for path in masks.rglob("*") if path.is_file()]
    return [
        glob.escape(f"masks/{name}") for name in names if owner_of(name, new, masks) is not None
    ]


def _edit_array(edit: ModelEdit, source: Path, folder: Path) -> int:
    how = edit.preparation
    stored = StoredArray.read(source, how.item_shape)
    data = vectors_like(stored.dataset, how.columns, source)
    items = as_numbers(data.images)
    if items.ndim == 2:
        moved = edit.move_items(items)
        if (titles := stored.dataset.preparation.columns) and data.preparation.columns:
            moved = moved[:, [data.preparation.columns.index(title) for title in titles]]
    else:
        pictures = Collection.from_arrays(items)
        edited = pictures.map(lambda i, one: edit.move_picture(one, f"item {i}"), threaded=False)
        moved = np.array([picture.values for picture in edited])
    stored.write(moved, folder)
    return len(moved)
