"""A landmark file that other programs may change at any time."""

from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from liefit.align.annotate.scales import filled_scales
from liefit.io import storage
from liefit.io.annotations import Annotations
from liefit.io.collection import Collection
from liefit.io.landmarks import format_for, read_landmarks, side_table, write_landmarks


class PointFile:
    def __init__(self, path: Path, pictures: Collection, options: dict[str, Any]) -> None:
        self.path = path
        self.pictures = pictures
        self.options = options
        self.contents: tuple[bytes | None, ...] = (None, None)  # as we last read or wrote them

    def opened(self, start: Path | None) -> Annotations:
        """Resume the file if it is there, and else begin it from the points of `start`."""
        if start and self.path.exists() and start.samefile(self.path):
            start = None
        options = self.options
        if start:  # the flags describe that file
            self.options = {
                key: options[key] for key in options if key in ("out_format", "category")
            }
        format_for(self.path, None, options.get("out_format"))
        if self.path.exists():
            data = self._resumed(start)
        elif start:
            data = self._of_these_pictures(read_landmarks(start, self.pictures, **options), start)
            data.scales = filled_scales(data, self.pictures)
        else:
            data = Annotations.empty(self.pictures.names)
            data.aspects[:] = [header.aspect for header in self.pictures.headers]
            data.scales = filled_scales(data, self.pictures)
        if not self.path.exists():
            self.write(data)
            data = self.read() if start else data
        return data

    def _resumed(self, start: Path | None) -> Annotations:
        is_ours = side_table(self.path).exists()
        if start and not is_ours:
            raise ValueError(
                f"{self.path} exists, and liefit did not write it; leave --points out to work on "
                "it, or give another --out"
            )
        data = self._of_these_pictures(self.read(), self.path)
        if format_for(self.path, data.layout, self.options.get("out_format")) != data.layout.format:
            raise ValueError(
                f"{self.path} holds the format {data.layout.format}; give it as --points, with "
                "another --out"
            )
        if not is_ours:
            self.keep_copy(self.contents, "original")
        # New pictures get the common scale, unless a person is setting each picture's own.
        if not is_ours or not np.isnan(data.scales[list(data.layout.records)]).any():
            data.scales = filled_scales(data, self.pictures)
        return data

    def _of_these_pictures(self, data: Annotations, path: Path) -> Annotations:
        annotated = np.flatnonzero(data.by_person.any(axis=1))
        if len(annotated) and annotated[0] >= len(self.pictures):
            raise ValueError(
                f"{path} has points only for other pictures, such as {data.names[annotated[0]]}; "
                "give the folder that holds those too"
            )
        return data

    def is_changed(self) -> bool:
        """A file that is gone is not, since an editor may be replacing it. A save restores it."""
        file, side = self._on_disk()
        return file is not None and (file, side) != self.contents

    def read(self) -> Annotations:
        contents = self._on_disk()
        data = read_landmarks(self.path, self.pictures, **self.options)
        self.contents = contents
        return data

    def write(self, data: Annotations) -> None:
        write_landmarks(self.path, data, self.pictures, **self.options)
        self.contents = self._on_disk()

    def keep_copy(self, contents: tuple[bytes | None, ...], word: str) -> Path:
        """Save a version of the file and of its side table beside them, under an unused name."""
        names = (self.path.with_stem(f"{self.path.stem}-{word}-{n}") for n in count(1))
        copy = next(name for name in names if not name.exists() or name.read_bytes() == contents[0])
        for path, content in zip((copy, side_table(copy)), contents, strict=True):
            if content is not None:
                with storage.atomic(path) as partial:
                    partial.write_bytes(content)
        return copy

    def _on_disk(self) -> tuple[bytes | None, ...]:
        paths = (self.path, side_table(self.path))
        return tuple(path.read_bytes() if path.exists() else None for path in paths)
