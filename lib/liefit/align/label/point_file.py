"""A landmark file that other programs may change at any time."""

import os
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from liefit.align.annotate.scales import filled_scales
from liefit.io import storage
from liefit.io.annotations import PROPOSED, Annotations
from liefit.io.collection import Collection
from liefit.io.landmarks import format_for, read_landmarks, side_table, write_landmarks


class PointFile:
    def __init__(self, path: Path, pictures: Collection, options: dict[str, Any]) -> None:
        self.path = path
        self.pictures = pictures
        self.options = options
        self.contents: tuple[bytes | None, ...] = (None, None)  # as we last read or wrote them
        self.notices: list[str] = []  # from opening it

    def opened(self, start: Path | None) -> Annotations:
        """Resume the file if it is there, and else begin it from the points of `start`."""
        if start and self.path.exists() and start.samefile(self.path):
            start = None
        options = self.options
        if start:  # the other flags describe that file
            self.options = {
                key: options[key] for key in options.keys() & {"out_format", "category"}
            }
        format_for(self.path, None, options.get("out_format"))
        if self.path.exists():
            return self._resumed(start)
        data = Annotations.empty(self.pictures.names)
        data.aspects[:] = [header.aspect for header in self.pictures.headers]
        if start:
            data = self._of_these_pictures(read_landmarks(start, self.pictures, **options), start)
        data.scales = filled_scales(data, self.pictures)
        if side_table(self.path).exists():  # it has the only copy of a deleted file's points
            self.keep_copy(self._on_disk(), "earlier")
        self.write(data)
        written = self.read() if start else data
        if count := data.by_person.any(axis=1).sum() - written.by_person.any(axis=1).sum():
            self.notices.append(
                f"{count} records of {start} are of other pictures, and stay there."
            )
        return written

    def _resumed(self, start: Path | None) -> Annotations:
        data = self._of_these_pictures(self.read(), self.path)
        has_side_table = side_table(self.path).exists()
        is_ours = has_side_table or (data.states == PROPOSED).any()
        if start and not is_ours:
            raise ValueError(
                f"{self.path} exists, and has no side table of liefit's; leave --points out to "
                "work on it, or give another --out"
            )
        if format_for(self.path, data.layout, self.options.get("out_format")) != data.layout.format:
            raise ValueError(
                f"{self.path} holds the format {data.layout.format}; give it as --points, with "
                "another --out"
            )
        self._require_writable()
        if not has_side_table:
            self.keep_copy(self.contents, "original")
        if is_ours and not has_side_table:
            self.notices.append(
                f"{side_table(self.path).name} is gone. Your points are all here, but check the "
                "names, curves, scales and missing points, which that table may have held."
            )
        # New pictures get the common scale, unless a person is setting each picture's own.
        if not is_ours or not np.isnan(data.scales[list(data.layout.records)]).any():
            data.scales = filled_scales(data, self.pictures)
        return data

    def _require_writable(self) -> None:
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise ValueError(f"{self.path} is read-only; give it as --points, with another --out")

    def _of_these_pictures(self, data: Annotations, path: Path) -> Annotations:
        annotated = np.flatnonzero(data.by_person.any(axis=1))
        if len(annotated) and annotated[0] >= len(self.pictures):
            raise ValueError(
                f"{path} has points only for other pictures, such as {data.names[annotated[0]]}; "
                "give the folder that holds those too"
            )
        return data

    def is_changed(self) -> bool:
        return self._on_disk() != self.contents

    def read(self) -> Annotations:
        contents = self._on_disk()
        data = read_landmarks(self.path, self.pictures, **self.options)
        self.contents = contents
        return data

    def write(self, data: Annotations) -> None:
        self._require_writable()
        write_landmarks(self.path, data, self.pictures, **self.options)
        self.contents = self._on_disk()

    def keep_copy(self, contents: tuple[bytes | None, ...], word: str) -> Path:
        """Save a version of the file and of its side table beside them, under an unused name."""
        names = (self.path.with_stem(f"{self.path.stem}-{word}-{n}") for n in count(1))
        copy = next(name for name in names if self._on_disk(name) in ((None, None), contents))
        for path, content in zip((copy, side_table(copy)), contents, strict=True):
            if content is not None:
                with storage.atomic(path) as partial:
                    partial.write_bytes(content)
        return copy

    def _on_disk(self, copy: Path | None = None) -> tuple[bytes | None, ...]:
        paths = (copy or self.path, side_table(copy or self.path))
        return tuple(path.read_bytes() if path.exists() else None for path in paths)
