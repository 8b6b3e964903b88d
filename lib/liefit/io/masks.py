"""Files of label images, which are read and written with no value changed."""

import re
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


def read_masks(path: Path, names: list[str]) -> dict[int, Mask]:
    """Return the masks by the index of the picture that each is named after."""
    pictures = Names(names)
    masks: dict[int, Mask] = {}
    for file in image_files(path).members:
        index = _owner(file.name, pictures, path)
        if index in masks:
            raise ValueError(
                f"{masks[index].name} and {file.name} are both masks of {names[index]}"
            )
        (picture,) = file.decoded()
        if picture.format == "JPEG" or not picture.notes.get("lossless", True):
            raise ValueError(
                f"the mask {file.name} is in a lossy format, which blurs labels; save it as PNG"
            )
        masks[index] = Mask(file.name, by_palette(file.read_bytes()) or picture)
    return masks


def _owner(name: str, pictures: Names, folder: Path) -> int:
    """A mask has its picture's name, perhaps with another suffix or an ending such as `_mask`."""
    for spelling in (name, re.sub(r"\.\w+$", "", name), ENDING.sub("", name)):
        if matches := pictures.one_file(spelling, str(folder)):
            return matches[0]
    raise ValueError(
        f"the mask {name} is named after no picture; they are named like {pictures.names[0]!r}"
    )
