"""What `liefit annotate --masks` reads and writes."""

import warnings
from pathlib import Path

import pandas as pd

from liefit.align.alignment import require_size
from liefit.align.annotate import verdict
from liefit.align.annotate.proposing import propose_masks
from liefit.align.images import Images
from liefit.align.model import AlignerModel
from liefit.align.report import annotated
from liefit.align.settings import AlignerSettings
from liefit.io import nearby, storage
from liefit.io.annotations import MISSING, PROPOSED
from liefit.io.collection import Collection
from liefit.io.files import image_files
from liefit.io.masks import (
    ELSEWHERE,
    ENDING,
    SIDE_TABLE,
    UPRIGHT,
    Mask,
    digest,
    owner_of,
    read_masks,
    side_table,
)
from liefit.io.names import Names
from liefit.io.outputs import Outputs
from liefit.io.writing import write_table


def annotate_masks(
    photos: Path,
    pictures: Collection,
    path: Path,
    settings: AlignerSettings,
    model: AlignerModel | None,
    outputs: Outputs,
    pixels: str | None = None,
) -> list[str]:
    """Write the masks of all the pictures, and return what to tell the user."""
    masks, elsewhere = drawn_masks(path, pictures, photos)
    everyone = nearby.with_files(pictures, [(str(place), place) for place in elsewhere])
    names, headers = everyone.names, everyone.headers
    masks = {i: mask.upright(headers[i], names[i], pixels) for i, mask in masks.items()}
    first_index, first = next(iter(masks.items()))
    first = first.as_pattern()
    first_mm = headers[first_index].pixel_mm
    mask_names = [first.named_for(name) for name in pictures.names]
    outputs.check_apart()
    outputs.check_model()
    outputs.check([*mask_names, SIDE_TABLE, "report.html"])
    images = Images(everyone)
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
            samples = first.as_drawn(proposals.palette.painted(numbers), headers[index])
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            own_mm = headers[index].pixel_mm
            pixel = own_mm / first_mm if own_mm and first_mm else 1
            (folder / name).write_bytes(first.encoded(samples, pixel))
            state = MISSING if index in proposals.lost else PROPOSED
            rows.append(
                {
                    "name": names[index],
                    "mask": name,
                    "state": masks[index].state if index in given else state,
                    "agreement": proposals.agreements[index],
                    "check": index in proposals.to_check,
                    "digest": digest(samples),
                    "pixels": first.pixels or UPRIGHT,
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


def drawn_masks(
    path: Path, pictures: Collection, photos: Path
) -> tuple[dict[int, Mask], dict[Path, Path]]:
    """Return the masks that people drew, and the file of each whose picture lies elsewhere.

    Those come after the `pictures`, in the same order.
    """
    folder = path if path.is_dir() else path.parent
    known = Names(pictures.names)
    nearby_files = {}
    for name in image_files(path).names:
        if owner_of(name, known, path) is None:
            stem = Path(ENDING.sub("", name)).name
            if place := nearby.search(stem, path, photos, any_suffix=True):
                nearby_files[Path(name).with_name(place.name).as_posix()] = place
    names = [*pictures.names, *nearby_files]
    drawn = read_masks(path, names, by_person=True)

    outside = {
        nearby_files[names[index]]: (folder / mask.name, mask)
        for index, mask in drawn.items()
        if index >= len(pictures)
    }
    own_rows = side_table(folder / SIDE_TABLE)
    for row in own_rows[own_rows.state == ELSEWHERE].itertuples():
        picture, mask_path = folder / row.name, folder / row.mask
        if picture.is_file() and mask_path.is_file():
            outside[picture] = (mask_path, read_masks(mask_path, [picture.name])[0])
    masks = {index: mask for index, (_, mask) in enumerate(outside.values(), len(pictures))}
    masks |= {index: mask for index, mask in drawn.items() if index < len(pictures)}
    if not masks:
        raise ValueError(f"{path} holds only liefit's own proposals; correct some, or add masks")
    return masks, {picture: mask_path for picture, (mask_path, _) in outside.items()}
