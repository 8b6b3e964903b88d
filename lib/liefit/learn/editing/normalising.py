"""Files brought to the average by a warp model, with their masks, and taken back again."""

from pathlib import Path

from liefit.io import storage
from liefit.io.dataset import Picture
from liefit.io.files import RESULTS_MARK, image_files
from liefit.io.masks import read_masks
from liefit.io.outputs import Outputs
from liefit.learn.editing import moves
from liefit.learn.editing.edit import WarpEdit
from liefit.learn.editing.files import outdated_masks, write_changed
from liefit.learn.editing.moves import TABLE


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
    earlier = moves.read(source if source.is_dir() else source.parent, edit) if undo else {}
    outputs.check(f"masks/{mask.name}" for mask in marked.values())
    if not undo:
        outputs.check([TABLE])
    rows = []

    def change(name: str, picture: Picture) -> Picture:
        if undo and name.strip() not in earlier:
            raise ValueError(f"{TABLE} has no row for it")
        if undo:
            move = earlier[name.strip()]()
            move = move and move.located(picture, name)
        else:
            located = edit.located(picture, name)
            move, places = located.normalising(picture, name) if located else (None, None)
            rows.append(moves.row(name, edit.model, move, places))
        if mask := marked.get(name):
            if mask.picture.values.shape[:2] != picture.values.shape[:2]:
                raise ValueError(f"its mask {mask.name} has another size")
            labels = mask.picture.samples
            if move:
                labels = (move.labels_undone if undo else move.move_labels)(labels, picture)
            with storage.atomic(folder / "masks" / mask.name) as path:
                path.write_bytes(mask.encoded(labels))
            (folder / "masks" / RESULTS_MARK).touch()
        if not move:
            return picture
        return move.undone(picture) if undo else move.move_picture(picture)

    outdated: list[str] = []
    with outputs.staged(outdated) as folder:
        written = write_changed(change, source, outputs, folder, edit.preparation.pages, skip)
        outdated += outdated_masks(outputs.folder, folder)
        if not undo:
            moves.write(rows, outputs.folder / TABLE, folder / TABLE)
    return written
