"""The one rule for writing: liefit replaces only files that it wrote itself, and never an input.

A folder's ledger has the hash of each file that was written there, so that one which has since been
edited or replaced counts as the user's. A command's files all appear at its end, or none does.
"""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from liefit.io import storage
from liefit.io.files import RESULTS_MARK, content_digest, files_under

LEDGER = ".liefit-written.json"


class Outputs:
    def __init__(
        self, folder: Path, inputs: Iterable[storage.PathLike | None], overwrite: bool = False
    ) -> None:
        """`inputs` are files, or folders of images."""
        self.folder = folder
        self.overwrite = overwrite
        self.sources = [Path(path) for path in inputs if path and os.path.exists(path)]
        self._inputs = {_identity(file) for path in self.sources for file in files_under(path)}
        self._apart = False
        ledger = folder / LEDGER
        self._written: dict[str, list[str]] = (
            json.loads(ledger.read_bytes()) if ledger.exists() else {}
        )

    def check(self, names: Iterable[str]) -> None:
        """Refuse any of these, within the folder, that may not be written."""
        for name, count in Counter(names).items():
            path = self.folder / name
            if count > 1:
                raise ValueError(f"{count} inputs would all be written to {path}; rename one")
            if path.is_dir() or any(parent.is_file() for parent in path.parents):
                raise ValueError(f"cannot write {path}: a folder or a file is in its way")
            if path.exists() and _identity(path) in self._inputs:
                raise ValueError(f"{path} is an input; give --out a name or a folder of its own")
            if path.exists() and not self.overwrite and not self.is_ours(name):
                raise ValueError(
                    f"{path} exists, and liefit did not write it as it is now; give another --out, "
                    "or --overwrite to replace it"
                )

    def check_apart(self) -> None:
        """A folder of results is passed over by later runs, so it may hold no input."""
        self._apart = True
        home = self.folder.resolve()
        for source in (path for path in self.sources if path.is_dir()):
            files = files_under(source) if home.exists() else []
            if any(folder.resolve().is_relative_to(home) for folder in {f.parent for f in files}):
                raise ValueError(
                    f"{self.folder} holds images of {source}; give --out a folder of its own"
                )

    def is_ours(self, name: str) -> bool:
        path = self.folder / name
        return (
            name in self._written and path.is_file() and content_digest(path) in self._written[name]
        )

    @contextmanager
    def staged(self, superseded: Sequence[str] = ()) -> Iterator[Path]:
        """A folder to write into, whose files take their places once the block has ended well.

        Our earlier files that match a pattern of `superseded` then go.
        """
        home = next(
            path for path in (self.folder, *self.folder.absolute().parents) if path.is_dir()
        )
        with TemporaryDirectory(prefix=".partial-", dir=home) as scratch:
            yield Path(scratch)
            files = (file for file in Path(scratch).rglob("*") if file.is_file())
            made = {file.relative_to(scratch).as_posix(): file for file in files}
            self.check(list(made))
            matching = (
                name for name in self._written if any(fnmatch(name, old) for old in superseded)
            )
            stale = [name for name in matching if name not in made and self.is_ours(name)]
            self.note({name: content_digest(file) for name, file in made.items()})
            for name, file in made.items():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(file, self.folder / name)
        for path in (self.folder / name for name in stale):
            if _identity(path) not in self._inputs:
                path.unlink()
        if self._apart:
            self.mark()

    def adopt(self, paths: Iterable[Path]) -> None:
        self.note(
            {path.relative_to(self.folder).as_posix(): content_digest(path) for path in paths}
        )

    def note(self, digests: Mapping[str, str]) -> None:
        """With each file's last hash too, since a kill may come before the file is replaced."""
        for name, digest in digests.items():
            self._written[name] = [*self._written.get(name, [])[-1:], digest]
        storage.write_text(self.folder / LEDGER, json.dumps(self._written))

    def mark(self) -> None:
        """Within a folder of inputs, or the next run would take these for more."""
        home = self.folder.resolve()
        if any(path.resolve() in home.parents for path in self.sources):
            (self.folder / RESULTS_MARK).touch()


def _identity(path: Path) -> tuple[int, int]:
    """The same for every link to a file."""
    status = path.stat()
    return status.st_dev, status.st_ino
