"""Files brought to the average by a warp model, with their masks, and taken back again."""

from pathlib import Path

import numpy as np
import pandas as pd

from liefit.io import storage
from liefit.io.dataset import Picture
from liefit.io.files import RESULTS_MARK, image_files
from liefit.io.masks import read_masks
from liefit.io.names import FORMULA_GUARD
from liefit.io.outputs import Outputs
from liefit.io.tables import read_table
from liefit.io.writing import write_table
from liefit.learn.editing.edit import WarpEdit
from liefit.learn.editing.files import write_changed

TABLE = "coordinates.csv"


def normalize_files(
    edit: WarpEdit,
    source: Path,
    outputs: Outputs,
    skip: bool,
    masks: Path | None,
    undo: bool,
    pixels: str | None = None,
) -> int:
    """Write the images, and a table of their coordinates and the strengths that moved them."""
    files = image_files(source)
    marked = {}
    for index, mask in read_masks(masks, files.names).items() if masks else ():
        file = files.members[index]
        if header := file.attempt(lambda own: own.header(edit.preparation.pages), skip):
            marked[file.name] = mask.upright(header, file.name, pixels)
    count = len(edit.names)
    earlier = _moves(source, count) if undo else {}
    outputs.check(f"masks/{mask.name}" for mask in marked.values())
    if not undo:
        outputs.check([TABLE])
    rows = {}

    def change(name: str, picture: Picture) -> Picture:
        if not undo:
            places = edit.coordinates(picture)
            strengths = edit.model.back_from(places, edit.only or None)
            rows[name] = np.r_[places, strengths]
        elif name.strip() in earlier:
            strengths = earlier[name.strip()]
        else:
            raise ValueError(f"{TABLE} has no row for it")
        move = WarpEdit(edit.model, dict(enumerate(strengths)))
        if mask := marked.get(name):
            if mask.picture.values.shape[:2] != picture.values.shape[:2]:
                raise ValueError(f"its mask {mask.name} has another size")
            labels = (move.opposite() if undo else move).move_labels(mask.picture.samples, picture)
            with storage.atomic(folder / "masks" / mask.name) as path:
                path.write_bytes(mask.encoded(labels))
            (folder / "masks" / RESULTS_MARK).touch()
        return move.undone(picture) if undo else move.move_picture(picture)

    with outputs.staged() as folder:
        written = write_changed(change, source, outputs, folder, edit.preparation.pages, skip)
        if not undo:
            titles = [f"{what}_{k}" for what in ("transformation", "moved") for k in range(count)]
            table = pd.DataFrame(rows, titles).T.reset_index(names="name")
            write_table(table, folder / TABLE)
    return written


def _moves(source: Path, count: int) -> dict[str, np.ndarray]:
    """Read the strengths by which an earlier run moved each image."""
    path = (source if source.is_dir() else source.parent) / TABLE
    if not path.exists():
        raise ValueError(f"--undo needs {path}, which `liefit normalize` leaves with its images")
    table = read_table(path)
    columns = table.titled(*(f"moved_{k}" for k in range(len(table.titles))))
    if len(columns) != count:
        raise ValueError(f"{path} is of a model with {len(columns)} transformations, not {count}")
    if not (keys := table.titled("name")):
        raise ValueError(f"{path} has lost its column 'name'")
    strengths = table.numbers(columns)
    if np.isnan(strengths).any():
        raise ValueError(f"{path} has an empty cell in a column of moves")
    names = [FORMULA_GUARD.sub("", name) for name in table.cells[keys[0]]]
    return dict(zip(names, strengths, strict=True))
