"""Files of label images, which are read and written with no value changed."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from liefit.io.dataset import Picture
from liefit.io.files import image_files
from liefit.io.formats import encoded
from liefit.io.formats.pillow import by_palette
from liefit.io.names import Names

ENDING = re.compile(r"([-_. ](masks?|labels?|seg))?\.\w+$", re.IGNORECASE)


@dataclass(frozen=True)
class Mask:
    name: str
    picture: Picture  # with a palette's numbers in place of its colours

    def named_for(self, picture_name: str) -> str:
        """Return the name of such a mask for another picture."""
        ending = ENDING.search(self.name)
        return re.sub(r"\.\w+$", "", picture_name) + (ending[0] if ending else "")

    def encoded(self, labels: np.ndarray) -> bytes:
        """Encode other (h, w, c) labels in this mask's format. Opacity is their last channel."""
        if self.picture.alpha is None:
            return encoded(replace(self.picture, values=labels))
        return encoded(replace(self.picture, values=labels[..., :-1], alpha=labels[..., -1]))


def read_masks(
    path: Path, names: list[str], is_wanted: Callable[[np.ndarray], bool] = lambda samples: True
) -> dict[int, Mask]:
    """Return the wanted masks, by the index of the picture that each is named after."""
    pictures = Names(names)
    masks: dict[int, Mask] = {}
    for file in image_files(path).members:
        index = owner_of(file.name, pictures, path)
        if index is None:
            raise ValueError(
                f"the mask {file.name} is named after no picture; they are named like {names[0]!r}"
            )
        if index in masks:
            raise ValueError(
                f"{masks[index].name} and {file.name} are both masks of {names[index]}"
            )
        (picture,) = file.decoded()
        if picture.format == "JPEG" or not picture.notes.get("lossless", True):
            raise ValueError(
                f"the mask {file.name} is in a lossy format, which blurs labels; save it as PNG"
            )
        picture = by_palette(file.read_bytes()) or picture
        if is_wanted(picture.samples):
            masks[index] = Mask(file.name, picture)
    _require_one_palette(list(masks.values()))
    return masks


def _require_one_palette(masks: list[Mask]) -> None:
    """The numbers of a palette are the labels, so they must mean the same colours in each mask."""
    colours: dict[int, tuple[list[int], str]] = {}
    for mask in masks:
        palette = mask.picture.notes.get("palette", [])
        for number in np.unique(mask.picture.values).tolist() if palette else ():
            colour = palette[3 * number : 3 * number + 3]
            first_colour, first_name = colours.setdefault(number, (colour, mask.name))
            if colour != first_colour:
                raise ValueError(
                    f"the masks {first_name} and {mask.name} have different palettes; save them "
                    "with the same one, or in RGB"
                )


def owner_of(name: str, pictures: Names, folder: Path) -> int | None:
    """A mask has its picture's name, perhaps with another suffix or an ending such as `_mask`."""
    for spelling in (name, re.sub(r"\.\w+$", "", name), ENDING.sub("", name)):
        if matches := pictures.one_file(spelling, str(folder)):
            return matches[0]
    return None
