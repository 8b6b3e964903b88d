"""What `liefit annotate --masks` reads and writes."""

import hashlib
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from liefit.align.alignment import require_size
from liefit.align.annotate import verdict
from liefit.align.annotate.proposing import propose_masks
from liefit.align.images import Images
from liefit.align.model import AlignerModel
from liefit.align.report import annotated
from liefit.align.settings import AlignerSettings
from liefit.io import nearby, states, storage
from liefit.io.collection import Collection
from liefit.io.files import image_files
from liefit.io.masks import ENDING, Mask, owner_of, read_masks
from liefit.io.names import Names
from liefit.io.outputs import Outputs
from liefit.io.tables import read_table
from liefit.io.writing import write_table

SIDE_TABLE = "masks.csv"
DRAWN = "drawn"
ELSEWHERE = "drawn elsewhere"  # on a picture outside the folder; its row gives both paths
NOT_DRAWN = (states.PROPOSED, states.MISSING)


def annotate_masks(
    photos: Path,
    pictures: Collection,
    path: Path,
    settings: AlignerSettings,
    model: AlignerModel | None,
    outputs: Outputs,
) -> list[str]:
    """Write the masks of all the pictures, and return what to tell the user."""
    masks, elsewhere = _drawn_masks(path, pictures, photos)
    everyone = nearby.with_files(pictures, [(str(place), place) for place in elsewhere])
    first = next(iter(masks.values()))
    mask_names = [first.named_for(name) for name in pictures.names]
    outputs.check_apart()
    outputs.check_model()
    outputs.check([*mask_names, SIDE_TABLE, "report.html"])
    images = Images(everyone)
    names = everyone.names
    given = {index: mask.picture.samples for index, mask in masks.items()}
    for index, mask in masks.items():
        require_size(f"the mask {mask.name}", given[index].shape, names[index], images.sizes[index])
    with warnings.catch_warnings(record=True) as caught:
        proposals = propose_masks(images, given, settings, model)

    alerts = verdict.warnings_about(proposals, names)
    alerts += [str(entry.message) for entry in caught if entry.category is UserWarning]
    lines = [f"Warning: {alert}" for alert in alerts]
    lines.append(f"Carried the masks of {len(masks)} of the pictures to all {len(pictures)}.")
    closing = verdict.about_masks(proposals, names)
    rows, cards = [], {}
    with outputs.staged() as folder:
        for index, name in enumerate(mask_names):
            numbers = proposals.numbers(index)
            samples = proposals.palette.painted(numbers)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(first.encoded(samples))
            state = states.MISSING if index in proposals.lost else states.PROPOSED
            rows.append(
                {
                    "name": names[index],
                    "mask": name,
                    "state": DRAWN if index in given else state,
                    "agreement": proposals.agreements[index],
                    "check": index in proposals.to_check,
                    "digest": _digest(samples),
                }
            )
            cards[index] = annotated.mask_card(images, proposals, index, numbers)
        for paths in elsewhere.items():
            name, mask_name = (nearby.name_from(outputs.folder, place) for place in paths)
            rows.append({"name": name, "mask": mask_name, "state": ELSEWHERE})
        write_table(pd.DataFrame(rows), folder / SIDE_TABLE, "%.3f")
        page = annotated.masks_page(cards, proposals, lines + closing)
        storage.write_text(folder / "report.html", page)
    return [*lines, f"The masks are in {outputs.folder}: open report.html.", *closing]


def _drawn_masks(
    path: Path, pictures: Collection, photos: Path
) -> tuple[dict[int, Mask], dict[Path, Path]]:
    """Return the masks that people drew, and the file of each whose picture lies elsewhere.

    Those come after the `pictures`, in the same order.
    """
    folder = path if path.is_dir() else path.parent
    earlier = [_side_table(table) for table in folder.resolve().parent.glob(f"*/{SIDE_TABLE}")]
    proposed = {digest for rows in earlier for digest in rows.digest[rows.state.isin(NOT_DRAWN)]}
    known = Names(pictures.names)
    nearby_files = {}
    for name in image_files(path).names:
        if owner_of(name, known, path) is None:
            stem = Path(ENDING.sub("", name)).name
            if place := nearby.search(stem, path, photos, any_suffix=True):
                nearby_files[Path(name).with_name(place.name).as_posix()] = place
    names = [*pictures.names, *nearby_files]
    drawn = read_masks(path, names, lambda samples: _digest(samples) not in proposed)

    outside = {
        nearby_files[names[index]]: (folder / mask.name, mask)
        for index, mask in drawn.items()
        if index >= len(pictures)
    }
    own_rows = _side_table(folder / SIDE_TABLE)
    for row in own_rows[own_rows.state == ELSEWHERE].itertuples():
        picture, mask_path = folder / row.name, folder / row.mask
        if picture.is_file() and mask_path.is_file():
            outside[picture] = (mask_path, read_masks(mask_path, [picture.name])[0])
    masks = {index: mask for index, (_, mask) in enumerate(outside.values(), len(pictures))}
    masks |= {index: mask for index, mask in drawn.items() if index < len(pictures)}
    if not masks:
        raise ValueError(f"{path} holds only liefit's own proposals; correct some, or add masks")
    return masks, {picture: mask_path for picture, (mask_path, _) in outside.items()}


def _side_table(path: Path) -> pd.DataFrame:
    """Return an earlier run's table of masks, which is empty if the file is not one."""
    titles = ["name", "mask", "state", "digest"]
    with suppress(OSError, ValueError):
        table = read_table(path)
        rows = table.cells[table.titled(*titles)].set_axis(titles, axis=1)
        return rows.assign(state=rows.state.str.lower())
    return pd.DataFrame(columns=titles)


def _digest(samples: np.ndarray) -> str:
    """Hash the values alone, so that a mask that was only opened and saved is still known."""
    return "h" + hashlib.sha256(samples.tobytes()).hexdigest()[:16]  # text to Excel
