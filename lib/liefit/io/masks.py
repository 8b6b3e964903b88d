"""Files of label images, which are read and written with no value changed."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from liefit.io.annotations import CHECKED, MISSING, PROPOSED
from liefit.io.collection import LazyPicture
from liefit.io.dataset import Header, Picture, border_of, turned_back, turned_upright
from liefit.io.files import image_files
from liefit.io.formats import SUFFIXES, encoded, tiff
from liefit.io.formats.pillow import by_palette
from liefit.io.names import FORMULA_GUARD, Names
from liefit.io.tables import read_table

ENDING = re.compile(r"([-_. ](masks?|labels?|seg))?\.\w+$", re.IGNORECASE)
SIDE_TABLE = "masks.csv"
LABELS_TABLE = "labels.csv"
DRAWN = "drawn"
ELSEWHERE = "drawn elsewhere"  # on a picture outside the folder; its row gives both paths
UPRIGHT, STORED = "upright", "stored"  # a picture's pixels, after its EXIF turn and before it


@dataclass(frozen=True)
class Mask:
    name: str
    picture: Picture  # with a palette's numbers in place of its colours
    state: str = DRAWN  # or checked, proposed or missing, if it is liefit's own and unchanged
    pixels: str | None = None  # UPRIGHT or STORED, where it is known which it was drawn on
    pixel_mm: float | None = None  # a pixel's width, if the mask's own file is calibrated
    aspect: float = 1.0  # a pixel's height over its width

    def upright(self, header: Header, picture_name: str, pixels: str | None = None) -> "Mask":
        """Return it as it lies on its upright picture. `pixels` is what the user says of it."""
        size, stored_size = self.picture.values.shape[:2], (header.height, header.width)
        pixels = pixels or self.pixels
        if header.orientation == 1 or size not in (stored_size, header.upright_size):
            return replace(self, pixels=pixels)
        if stored_size != header.upright_size:
            pixels = STORED if size == stored_size else UPRIGHT
        if not pixels:
            raise ValueError(
                f"the camera marked {picture_name} as turned, and its mask {self.name} fits it "
                "either way. Give --pixels stored if the mask was drawn in a program that ignores "
                "the turn, as ImageJ does, or else --pixels upright"
            )
        samples = self.picture.samples
        if pixels == STORED:
            samples = turned_upright(samples, header.orientation)
        return replace(self, picture=self._with(samples), pixels=pixels)

    def as_pattern(self) -> "Mask":
        """Return it as a pattern for other pictures' masks. DICOM's tags name one patient."""
        if self.picture.format != "DICOM":
            return self
        picture = replace(self.picture, format="TIFF", notes={})
        return replace(self, name=self.name.rpartition(".")[0] + ".tif", picture=picture)

    def as_drawn(self, labels: np.ndarray, header: Header) -> np.ndarray:
        """Lay another picture's upright labels as the program that drew this mask shows that."""
        return turned_back(labels, header.orientation) if self.pixels == STORED else labels

    def named_for(self, picture_name: str) -> str:
        """Return the name of such a mask for another picture."""
        ending = ENDING.search(self.name)
        suffix = Path(picture_name).suffix
        stem = picture_name.removesuffix(suffix) if suffix.lower() in SUFFIXES else picture_name
        return stem + (ending[0] if ending else "")

    def encoded(self, labels: np.ndarray, pixel: float = 1.0) -> bytes:
        """Encode other (h, w, c) labels in this mask's format. Opacity is their last channel.

        Their `pixel` is so many times as wide as this mask's.
        """
        picture = self._with(labels)
        if pixel != 1 and self.aspect == 1:
            picture = replace(picture, to_original=np.diag([pixel, pixel, 1]))
        return encoded(picture)

    def _with(self, labels: np.ndarray) -> Picture:
        if self.picture.alpha is None:
            return replace(self.picture, values=labels)
        return replace(self.picture, values=labels[..., :-1], alpha=labels[..., -1])


def read_masks(path: Path, names: list[str], by_person: bool = False) -> dict[int, Mask]:
    """Return the masks as they are stored, by the index of the picture that each is of."""
    pictures = Names(names)
    masks: dict[int, Mask] = {}
    reader = MaskReader(path)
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
        mask = reader.read(file)
        if not by_person or mask.state in (DRAWN, CHECKED):
            reader.require_alike(mask)
            masks[index] = mask
    return masks


class MaskReader:
    """Reads the masks of one folder, one at a time, with what earlier runs noted of them."""

    def __init__(self, path: Path) -> None:
        folder = path if path.is_dir() else path.parent
        rows = side_table(folder / SIDE_TABLE).itertuples()
        self.rows = {FORMULA_GUARD.sub("", row.mask): row for row in rows}
        self.proposals = proposals_near(folder)
        self.colours: dict[int, tuple[list[int], str]] = {}
        self.grounds: dict[bool, tuple[list[int], str]] = {}

    def read(self, file: LazyPicture) -> Mask:
        (picture,) = file.decoded()
        header = file.header()
        if picture.format == "JPEG" or not picture.notes.get("lossless", True):
            raise ValueError(
                f"the mask {file.name} is in a lossy format, which blurs labels; save it as PNG"
            )
        stack = picture.notes.get("stack")
        if stack:
            picture = tiff.stored_numbers(picture)
        elif numbers := by_palette(file.read_bytes()):
            picture = replace(numbers, values=turned_upright(numbers.values, header.orientation))
        row, own_digest = self.rows.get(file.name), digest(picture.samples)
        state = self.proposals.get(own_digest, DRAWN)
        if row and row.digest == own_digest and row.state in (DRAWN, CHECKED):
            state = row.state
        pixels = None
        if header.orientation != 1:  # it has the turn too
            pixels = UPRIGHT
        elif row:
            pixels = row.pixels or UPRIGHT
        elif stack and stack.page.parent.is_imagej:
            pixels = STORED
        return Mask(file.name, picture, state, pixels, header.pixel_mm, header.aspect)

    def require_alike(self, mask: Mask) -> None:
        """The stored numbers are the labels, so they must mean the same in each mask."""
        palette = mask.picture.notes.get("palette", [])
        for number in np.unique(mask.picture.values).tolist() if palette else ():
            colour = palette[3 * number : 3 * number + 3]
            first_colour, first_name = self.colours.setdefault(number, (colour, mask.name))
            if colour != first_colour:
                raise ValueError(
                    f"the masks {first_name} and {mask.name} have different palettes; save them "
                    "with the same one, or in RGB"
                )
        stack = mask.picture.notes.get("stack")
        zero_is_white = bool(stack and stack.zero_is_white)
        ground = np.median(border_of(mask.picture.samples), axis=0).tolist()
        self.grounds.setdefault(zero_is_white, (ground, mask.name))
        other_ground, other_name = self.grounds.get(not zero_is_white, (ground, ""))
        if ground != other_ground:
            raise ValueError(
                f"the masks {other_name} and {mask.name} have different backgrounds, and only one "
                "shows zero as white (WhiteIsZero); save them all in the same way"
            )


def proposals_near(folder: Path) -> dict[str, str]:
    """Return the state of each mask that liefit made here or in a folder beside, by its digest."""
    tables = map(side_table, folder.resolve().parent.glob(f"*/{SIDE_TABLE}"))
    rows = (row for table in tables for row in table.itertuples())
    return {row.digest: row.state for row in rows if row.state in (PROPOSED, MISSING)}


def side_table(path: Path) -> pd.DataFrame:
    """Return an earlier run's table of masks, which is empty if the file is not one."""
    titles = ["name", "mask", "state", "digest"]
    with suppress(OSError, ValueError):
        table = read_table(path)
        rows = table.cells[table.titled(*titles)].set_axis(titles, axis=1)
        pixels = [table.cells[column].str.lower() for column in table.titled("pixels")]
        return rows.assign(state=rows.state.str.lower(), pixels=pixels[0] if pixels else "")
    return pd.DataFrame(columns=[*titles, "pixels"])


def digest(samples: np.ndarray) -> str:
    """Hash the values alone, so that a mask that was only opened and saved is still known."""
    return "h" + hashlib.sha256(samples.tobytes()).hexdigest()[:16]  # text to Excel


def owner_of(name: str, pictures: Names, folder: Path) -> int | None:
    """A mask has its picture's name, perhaps with another suffix or an ending such as `_mask`."""
    for spelling in (name, re.sub(r"\.\w+$", "", name), ENDING.sub("", name)):
        if matches := pictures.one_file(spelling, str(folder)):
            return matches[0]
    return None
