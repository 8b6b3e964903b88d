"""The masks that the page edits."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, TypeAdapter

from liefit.align.alignment import require_size
from liefit.align.annotate.labels import COLOURS, MOST_LABELS, numbered
from liefit.align.annotate.mask_files import drawn_masks
from liefit.align.annotate.memory import Memory
from liefit.align.annotate.proposing import propose_masks
from liefit.align.images import Images
from liefit.align.label.document import Conflict, Document, Teachers
from liefit.align.label.mask_folder import SETTLED, MaskFolder
from liefit.align.label.point_changes import Title
from liefit.align.settings import AlignerSettings
from liefit.io.annotations import MISSING, PROPOSED
from liefit.io.collection import Collection
from liefit.io.masks import DRAWN, digest

TAUGHT_PIXELS = 500e6  # of the masks that teach, which are all held at once
Number = Annotated[int, Field(ge=0, le=255)]


class Version(BaseModel):
    """A mask as runs, row by row: each is a label's number and a count of pixels."""

    state: Literal["drawn", "checked", "proposed", "missing"]
    runs: list[tuple[Number, PositiveInt]]

    def numbers(self, size: np.ndarray) -> np.ndarray:
        if sum(count for _, count in self.runs) != size.prod():
            raise ValueError("the mask is not of its picture's size")
        values, counts = np.transpose(self.runs)
        return np.repeat(values.astype(np.uint8), counts).reshape(size)


class MaskChange(BaseModel):
    kind: Literal["mask"]
    picture: NonNegativeInt
    before: Version
    after: Version


class Label(BaseModel):
    number: Annotated[Number, Field(ge=1)]
    name: Title


class LabelsChange(BaseModel):
    kind: Literal["labels"]
    before: list[Label]
    after: Annotated[list[Label], Field(min_length=1, max_length=MOST_LABELS - 1)]


CHANGES = TypeAdapter(list[Annotated[MaskChange | LabelsChange, Field(discriminator="kind")]])


class MaskDocument(Document):
    kind = "masks"

    def __init__(
        self,
        path: Path,
        pictures: Collection,
        start: Path | None = None,
        photos: Path = Path(),
        pixels: str | None = None,
    ) -> None:
        super().__init__(path, pictures)
        self.folder = MaskFolder(path, pictures.names, self.sizes)
        self._expected_dice: float | None = None
        self.refresh()
        if not self.folder.labels:
            self._begin(_starting_masks(start, pictures, photos, pixels) if start else {})

    def refresh(self) -> bool:
        with self.lock:
            changed = [self.folder.refresh(index) for index in range(len(self.pictures))]
            self.revision += any(changed)
            return any(changed)

    def described(self) -> dict[str, Any]:
        entries = self.folder.entries
        settled = [index for index, entry in enumerate(entries) if entry.state in SETTLED]
        others = [index for index, entry in enumerate(entries) if entry.state not in SETTLED]
        agreements = [np.nan_to_num(e.agreement) if e.state == PROPOSED else -1 for e in entries]
        return {
            "labels": [{"number": n, "name": name} for n, name in self.folder.labels.items()],
            "colours": COLOURS.tolist(),
            "masks": [{"state": e.state, "digest": e.digest, "check": e.check} for e in entries],
            "queue": sorted(others, key=lambda index: agreements[index]),
            "examples": sorted(settled, key=lambda index: entries[index].state != DRAWN),
            "summary": {
                "pictures": len(settled),
                "dice": self._expected_dice if others and settled else None,
            },
        }

    def described_mask(self, index: int) -> dict[str, Any]:
        with self.lock:
            self.refresh()
            entry, pixels = self.folder.entries[index], self.folder.read(index).ravel()
            starts = np.r_[0, np.flatnonzero(pixels[1:] != pixels[:-1]) + 1]
            runs = np.c_[pixels[starts], np.diff(starts, append=len(pixels))]
            return {"state": entry.state, "digest": entry.digest, "runs": runs.tolist()}

    def change(self, changes: Any) -> None:
        with self.lock:
            self.refresh()
            self.revision += 1
            for change in CHANGES.validate_python(changes):
                if isinstance(change, MaskChange):
                    self._change_mask(change)
                elif {label.number: label.name for label in change.before} == self.folder.labels:
                    self.folder.write_labels({label.number: label.name for label in change.after})
                else:
                    raise Conflict("The list of labels")

    def lacking(self) -> np.ndarray:
        return np.array([entry.state == MISSING for entry in self.folder.entries])

    def teachers(self) -> Teachers:
        with self.lock:
            self.refresh()
            described = self.described()
        count = max(1, int(TAUGHT_PIXELS / self.sizes.prod(axis=1).max()))
        masks = {index: self.folder.read(index) for index in described["examples"][:count]}
        return masks if described["queue"] and any(mask.any() for mask in masks.values()) else {}

    def propose(
        self,
        images: Images,
        teachers: Teachers,
        settings: AlignerSettings,
        memory: Memory,
        is_outdated: Callable[[], bool],
    ) -> None:
        proposals = propose_masks(images, teachers, settings, None, memory)
        self._expected_dice = proposals.expected_dice
        self.warnings = []
        if proposals.failure:
            self.warnings = [f"These proposals are poor: {proposals.failure}. Draw more masks."]
        entries = self.folder.entries
        order = sorted(proposals.worst_first, key=lambda index: entries[index].state != MISSING)
        for done, index in enumerate(order):
            if is_outdated() and entries[index].state != MISSING:
                break  # large masks are slow to draw, and the next round has better ones
            if images.watcher:
                images.watcher("Drawing masks", done, len(order))
            numbers = proposals.palette.painted(proposals.numbers(index))
            with self.lock:
                self.folder.refresh(index)
                if entries[index].state not in SETTLED:
                    entries[index].agreement = proposals.agreements[index]
                    entries[index].check = index in proposals.to_check
                    state = MISSING if index in proposals.lost else PROPOSED
                    self.folder.write(index, numbers, state)
                self.revision += 1

    def _change_mask(self, change: MaskChange) -> None:
        if change.picture >= len(self.pictures):
            raise ValueError("there is no such picture")
        entry, size = self.folder.entries[change.picture], self.sizes[change.picture]
        # Proposals come and go, so only what a person set must be as the page knew it.
        if entry.state in SETTLED or change.before.state in SETTLED:
            known = (change.before.state, digest(change.before.numbers(size)))
            if known != (entry.state, entry.digest):
                raise Conflict(f"The mask of {entry.name}")
        self.folder.write(change.picture, change.after.numbers(size), change.after.state)

    def _begin(self, masks: dict[int, np.ndarray]) -> None:
        """Write the first masks. Their values stay, unless they are colours or past a byte's."""
        if not masks:
            return self.folder.write_labels({1: "label 1"})
        for index, mask in masks.items():
            require_size("the mask", mask.shape, self.pictures.names[index], self.sizes[index])
        palette, drawn = numbered(masks)
        values = palette.values.reshape(len(palette), -1)
        is_bytes = values.shape[1] == 1 and np.isin(values, range(256)).all() and values[0, 0] == 0
        numbers = (values[:, 0] if is_bytes else np.arange(len(palette))).astype(np.uint8)
        names = [f"label {' '.join(map(str, value))}" for value in values.tolist()]
        self.folder.write_labels(dict(zip(numbers[1:].tolist(), names[1:], strict=True)))
        for index, own in drawn.items():
            self.folder.write(index, numbers[own], DRAWN)


def _starting_masks(
    path: Path, pictures: Collection, photos: Path, pixels: str | None
) -> dict[int, np.ndarray]:
    masks = drawn_masks(path, pictures, photos)[0]
    return {
        index: mask.upright(pictures.headers[index], pictures.names[index], pixels).picture.samples
        for index, mask in masks.items()
        if index < len(pictures)
    }
