"""Files of label images, which are read and written with no value changed."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from liefit.io import preparing
from liefit.io.dataset import Picture
from liefit.io.files import image_files
from liefit.io.formats import encoded
from liefit.io.formats.pillow import by_palette
from liefit.io.metadata import Names

ENDING = re.compile(r"([-_. ](masks?|labels?|seg))?\.\w+$", re.IGNORECASE)


@dataclass(frozen=True)
class Mask:
    name: str
    picture: Picture  # with a palette's numbers in place of its colours

    def named_for(self, picture_name: str) -> str:
        """The name of such a mask for another picture."""
        ending = ENDING.search(self.name)
        return re.sub(r"\.\w+$", "", picture_name) + (ending[0] if ending else "")

    def encoded(self, labels: np.ndarray) -> bytes:
        """Other (h, w, c) labels, in this one's format. Opacity is their last channel."""
        has_alpha = self.picture.alpha is not None
        return encoded(
            Picture.of(
                labels, has_alpha, self.picture.white, self.picture.format, self.picture.notes
            )
        )


def read_masks(path: Path, names: list[str]) -> dict[int, Mask]:
    """By the place of the picture that each is named after, with or without `_mask`."""
    files = image_files(path)
    pictures = Names(names)
    masks: dict[int, Mask] = {}
    for name, picture in preparing.pictures(files, files.names, "auto", False):
        stems = (re.sub(r"\.\w+$", "", name), ENDING.sub("", name))
        if not (
            found := next(
                filter(None, (pictures.one_file(stem, str(path)) for stem in (name, *stems))), None
            )
        ):
            raise ValueError(
                f"the mask {name} is named after no picture; they are named like {names[0]!r}"
            )
        if picture.format == "JPEG" or not picture.notes.get("lossless", True):
            raise ValueError(
                f"the mask {name} is in a lossy format, which blurs labels; save it as PNG"
            )
        picture = by_palette(files.read(name)) or picture
        if masks.setdefault(found[0], Mask(name, picture)).name != name:
            raise ValueError(
                f"{masks[found[0]].name} and {name} are both masks of {names[found[0]]}"
            )
    return masks
