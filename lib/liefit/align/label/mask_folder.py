"""A folder of masks that other programs may change at any time.

Each mask is a PNG whose pixels are the labels' numbers, with a palette that makes them visible.
"""

import zlib
from collections import Counter
from dataclasses import asdict, dataclass
from io import BytesIO
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from liefit.align.annotate.labels import COLOURS
from liefit.io import storage
from liefit.io.annotations import CHECKED, MISSING, PROPOSED
from liefit.io.masks import DRAWN, LABELS_TABLE, SIDE_TABLE, digest
from liefit.io.names import FORMULA_GUARD
from liefit.io.tables import read_table
from liefit.io.writing import write_table

PROPOSAL = "liefit proposal"  # a note in its PNG, by which one is known without the side table
SETTLED = (DRAWN, CHECKED)  # by a person


@dataclass
class Entry:
    """A row of the side table."""

    name: str
    mask: str
    state: str = MISSING
    agreement: float = np.nan
    check: bool = False
    digest: str = ""  # of the pixels, which are the same if the mask was only opened and saved
    checksum: str = ""  # of the file, which spares decoding it


class MaskFolder:
    def __init__(self, path: Path, names: list[str], sizes: np.ndarray) -> None:
        self.path = path
        self.sizes = sizes
        is_ours = (path / LABELS_TABLE).exists()
        if not is_ours and any(path.glob("[!.]*")):
            raise ValueError(
                f"{path} holds files that `liefit label` did not write; give --out a new folder, "
                "and any masks to start from as --masks"
            )
        self.labels = self._read_labels() if is_ours else {}
        self._by_name = self._read_entries() if (path / SIDE_TABLE).exists() else {}
        stems = Counter(PurePosixPath(name).with_suffix("").as_posix().lower() for name in names)
        taken = {entry.mask.lower() for entry in self._by_name.values()}
        for name in names:
            stem = PurePosixPath(name).with_suffix("").as_posix()
            is_alone = stems[stem.lower()] == 1 and f"{stem}.png".lower() not in taken
            self._by_name.setdefault(name, Entry(name, f"{stem if is_alone else name}.png"))
        self.entries = [self._by_name[name] for name in names]
        self._stamps: dict[int, tuple[int, int] | None] = {}

    def refresh(self, index: int) -> bool:
        """Take in another program's change to one mask, and tell whether there was one."""
        entry, stamp = self.entries[index], self._stamp(index)
        if self._stamps.get(index, ()) == stamp:
            return False
        before = entry.digest
        if stamp is None:
            entry.state, entry.digest, entry.checksum = MISSING, "", ""
        elif (checksum := _checksum((self.path / entry.mask).read_bytes())) != entry.checksum:
            numbers = self.read(index)
            entry.digest, entry.checksum = digest(numbers), checksum
            if entry.digest != before:
                with Image.open(self.path / entry.mask) as image:
                    is_proposal = image.info.get(PROPOSAL) == entry.digest
                entry.state, entry.check = PROPOSED if is_proposal else DRAWN, False
                for number in set(np.unique(numbers).tolist()) - {0, *self.labels}:
                    self.labels[number] = f"label {number}"
        self._stamps[index] = stamp
        return entry.digest != before

    def read(self, index: int) -> np.ndarray:
        path = self.path / self.entries[index].mask
        if not path.exists():
            return np.zeros(self.sizes[index], np.uint8)
        with Image.open(path) as image:
            if image.size[::-1] != tuple(self.sizes[index]):
                raise ValueError(f"the mask {path} is not of its picture's size")
            if image.mode == "L" or image.getpalette() == COLOURS.ravel().tolist():
                return np.asarray(image)
            return _by_colour(np.asarray(image.convert("RGB")), path)

    def write(self, index: int, numbers: np.ndarray, state: str) -> None:
        entry = self.entries[index]
        path = self.path / entry.mask
        image = Image.fromarray(numbers)
        image.putpalette(COLOURS.tobytes())
        notes, own_digest = PngInfo(), digest(numbers)
        if state == PROPOSED:
            notes.add_text(PROPOSAL, own_digest)
        image.save(buffer := BytesIO(), "PNG", compress_level=3, pnginfo=notes)
        if not (self.path / LABELS_TABLE).exists():
            self.write_labels(self.labels)
        earlier = asdict(entry)
        entry.state, entry.check = state, entry.check and state == PROPOSED
        entry.digest, entry.checksum = own_digest, _checksum(buffer.getvalue())
        try:
            # A mask that the table does not know counts as drawn, so a kill at any step is safe.
            if state not in SETTLED:
                path.unlink(missing_ok=True)
                self.write_entries()
            if state != MISSING:
                with storage.atomic(path) as partial:
                    partial.write_bytes(buffer.getvalue())
            if state in SETTLED:
                self.write_entries()
        except OSError:
            vars(entry).update(earlier)
            raise
        finally:
            self._stamps.pop(index, None)
            self.refresh(index)

    def write_labels(self, labels: dict[int, str]) -> None:
        table = pd.DataFrame({"number": list(labels), "label": list(labels.values())})
        write_table(table, self.path / LABELS_TABLE)
        self.labels = labels

    def write_entries(self) -> None:
        rows = [vars(entry) for entry in self._by_name.values()]
        write_table(pd.DataFrame(rows), self.path / SIDE_TABLE, "%.3f")

    def _stamp(self, index: int) -> tuple[int, int] | None:
        path = self.path / self.entries[index].mask
        return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None

    def _read_labels(self) -> dict[int, str]:
        rows = _columns(self.path / LABELS_TABLE, ["number", "label"])
        return dict(zip(map(int, rows.number), rows.label, strict=True))

    def _read_entries(self) -> dict[str, Entry]:
        titles = list(vars(Entry("", "")))
        rows = _columns(self.path / SIDE_TABLE, titles)
        rows["state"] = rows.state.str.lower()
        rows["agreement"] = pd.to_numeric(rows.agreement.str.replace(",", "."), errors="coerce")
        rows["check"] = rows.check.str.lower() == "true"
        for mask in rows["mask"]:
            if not (self.path / mask).resolve().is_relative_to(self.path.resolve()):
                raise ValueError(f"{self.path / SIDE_TABLE} names {mask}, which lies outside it")
        return {row["name"]: Entry(**row) for row in rows.to_dict("records")}


def _columns(path: Path, titles: list[str]) -> pd.DataFrame:
    table = read_table(path)
    if missing := [title for title in titles if not table.titled(title)]:
        raise ValueError(f"{path} lacks the column {missing[0]}")
    rows = pd.DataFrame({title: table.cells[table.titled(title)[0]] for title in titles})
    return rows.replace(FORMULA_GUARD, "", regex=True)


def _checksum(data: bytes) -> str:
    return f"c{zlib.crc32(data):08x}"  # text to Excel


def _by_colour(pixels: np.ndarray, path: Path) -> np.ndarray:
    """Return the numbers of a mask that an editor saved in RGB, or with its palette reordered."""
    codes, known = (rgb.astype(np.int32) @ [1 << 16, 1 << 8, 1] for rgb in (pixels, COLOURS))
    order = np.argsort(known)
    numbers = order[np.searchsorted(known[order], codes).clip(max=len(known) - 1)]
    if (known[numbers] != codes).any():
        raise ValueError(f"the mask {path} has colours of no label; draw it without smoothed edges")
    return numbers.astype(np.uint8)
