"""Every picture of a folder, a zip or an array, changed and written under its own name."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from liefit.data import preparing, storage
from liefit.data.arrays import read_array, vectors_like
from liefit.data.dataset import Picture
from liefit.data.files import RESULTS_MARK, ImageArrays, holds_image_files, image_files
from liefit.data.formats import encoded
from liefit.data.writing import write_table
from liefit.editing.edit import Edit


def edit_files(
    change: Callable[[Picture], Picture], source: Path, out: Path, pages: str, skip: bool
) -> int:
    """Each image under its own name. Returns how many were written."""
    files = image_files(source)
    home = source if source.is_dir() else source.parent
    for name in files.names if source.suffix.lower() != ".zip" else ():
        target = out / name
        inside = source.is_dir() and (home / name).resolve().is_relative_to(out.resolve())
        if inside or (target.exists() and target.samefile(home / name)):
            raise ValueError(f"{out} holds the input {name}; give --out a folder of its own")
    pages = "auto" if pages == "frames" else pages
    headers = preparing.headers_of(files, pages, skip)
    preparing.report(files, headers)
    if source.is_dir() and out.resolve().is_relative_to(source.resolve()):
        out.mkdir(parents=True, exist_ok=True)
        (out / RESULTS_MARK).touch()  # or the next run would take these for input
    count = 0
    names = tqdm(headers, unit=" images", disable=None, leave=False)
    for name, picture in preparing.pictures(files, names, pages, skip):
        try:
            data = encoded(change(picture))
        except ValueError as error:
            raise ValueError(f"cannot edit {name}: {error}") from error
        with storage.atomic(out / name) as partial:
            partial.write_bytes(data)
        count += 1
    return count


def edit_array(edit: Edit, source: Path, out: Path) -> int:
    """A table keeps its text and all its digits. Any other array is written as .npy."""
    how = edit.preparation
    table = source.suffix.lower() == ".csv"
    target = out / (source.name if table else f"{source.stem}.npy")
    if target.exists() and target.samefile(source):
        raise ValueError(f"{out} holds the input {source.name}; give --out a folder of its own")
    data = vectors_like(read_array(source, how.item_shape), how.columns, source)
    if data.images.ndim == 2:
        moved = edit.of_items(data.images)
    else:
        arrays = ImageArrays(data.images)
        each = preparing.pictures(arrays, arrays.names, "auto", False)
        moved = np.array([edit.of_picture(picture).values for _, picture in each])
        moved = moved[..., 0] if moved.shape[3] == 1 else moved
    if table:
        labels = {"label": data.labels} if data.labels else {}
        about = {"name": data.names} | (data.metadata or labels)
        numbers = pd.DataFrame(moved.reshape(len(moved), -1), columns=data.preparation.columns)
        write_table(pd.DataFrame(about).join(numbers), target, None)
    else:
        storage.write_array(target, moved)
    return len(moved)


def edit_source(edit: Edit, source: Path, out: Path, skip: bool) -> int:
    if holds_image_files(source):
        return edit_files(edit.of_picture, source, out, edit.preparation.pages, skip)
    return edit_array(edit, source, out)
