"""How tables, landmark files and masks name pictures."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from unicodedata import normalize

FRAME = re.compile(r"#\d+$")  # ends the name of one frame of a file
FORMULA_GUARD = re.compile(r"^'(?=[-=+@])")  # the quote that `write_table` puts before such text


class Names:
    """Finds a picture by its path, by its file's name, or by either without the suffix."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.files = [FRAME.sub("", name) for name in names]
        self.whole: dict[str, list[int]] = defaultdict(list)
        self.stems: dict[str, list[int]] = defaultdict(list)
        self.folded: dict[str, list[int]] = defaultdict(list)
        for index, (name, file) in enumerate(zip(names, self.files, strict=True)):
            path = PurePosixPath(file)
            for spelling in {name, file, path.name}:
                self.whole[spelling].append(index)
            for spelling in {file.removesuffix(path.suffix), path.stem}:
                self.stems[spelling].append(index)
            self.folded[name.casefold()].append(index)

    def find(self, cell: str, by_stem: bool = True) -> list[int]:
        """Return the index of every picture that `cell` may name."""
        parts = normalize("NFC", FORMULA_GUARD.sub("", cell)).replace("\\", "/").split("/")
        for start in range(len(parts)):
            spelling = "/".join(parts[start:])
            matches = self.whole.get(spelling, [])
            if by_stem and not matches:
                matches = self.stems.get(spelling, [])
            # A name in full wins. After a path's folders are dropped, nothing less will do.
            if exact := [i for i in matches if spelling in (self.files[i], self.names[i])]:
                return exact
            if matches and start == 0:
                return matches
        # Windows ignores capitals, so its programs may write w0.JPG for w0.jpg.
        endings = ("/".join(parts[start:]).casefold() for start in range(len(parts)))
        return next((self.folded[ending] for ending in endings if ending in self.folded), [])

    def one_file(self, cell: str, where: str) -> list[int]:
        """Return the frames of the file that `cell` names, and refuse a name that fits two."""
        matches = self.find(cell)
        if len(files := sorted({self.files[index] for index in matches})) > 1:
            raise ValueError(f"{where}: {cell!r} may be {files[0]} or {files[1]}; give its path")
        return matches

    def one_picture(self, cell: str, where: str) -> int:
        if len(matches := self.one_file(cell, where)) != 1:
            raise ValueError(
                f"{where} names {cell!r}, which is no picture; one is {self.names[0]!r}"
            )
        return matches[0]
