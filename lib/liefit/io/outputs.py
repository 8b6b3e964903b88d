"""The one rule for writing: liefit replaces only files that it wrote itself, and never an input.

A folder's ledger has the hash of each file that was written there, so that one which has since been
edited or replaced counts as the user's. A command's files all appear at its end, or none does.
"""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path

from liefit.io import storage
from liefit.io.files import RESULTS_MARK, content_digest, files_under
from liefit.io.temporary import explaining, temporary_path

LEDGER = ".liefit-written.json"


class Outputs:
    def __init__(
        self, folder: Path, inputs: Iterable[storage.PathLike | None], overwrite: bool = False
    ) -> None:
        """Guard the writes into `folder`. The `inputs` are files, or folders of images."""
        self.folder = folder
        self.overwrite = overwrite
        self.sources = [Path(path) for path in inputs if path and os.path.exists(path)]
        self._inputs = {_identity(file) for path in self.sources for file in files_under(path)}
        self._apart = False
        self._read_ledger()

    def check(self, names: Iterable[str]) -> None:
        """Refuse any of these files, named from the folder, that may not be written."""
        for name, count in Counter(names).items():
            path = self.folder / name
            if count > 1:
                raise ValueError(f"{count} inputs would all be written to {path}; rename one")
            if path.is_dir() or any(parent.is_file() for parent in path.parents):
                raise ValueError(f"cannot write {path}: a folder or a file is in its way")
            if path.exists() and _identity(path) in self._inputs:
                raise ValueError(f"{path} is an input; give --out a name or a folder of its own")
            if path.exists() and not self.overwrite and not self.is_ours(name):
                cause = "liefit did not write it as it is now"
                if self._damaged:
                    cause = f"the list of what liefit wrote, {self.folder / LEDGER}, is damaged"
                raise ValueError(
                    f"{path} exists, and {cause}; give another --out, or --overwrite to replace it"
                )

    def check_model(self, *classes: str) -> None:
        """Refuse a folder whose model is of none of these classes, since another verb made it."""
        path = self.folder / "model.npz"
        if self.overwrite or not path.is_file():
            return
        try:
            kind = storage.read(path)[1].get("class")
        except ValueError:
            return  # it is no model, so `check` decides
        if kind not in classes:
            raise ValueError(
                f"{self.folder} holds the results of another command, with a model of the class "
                f"{kind}; give another --out, or --overwrite to replace them"
            )

    def check_apart(self) -> None:
        """Refuse a folder that holds input images, since later runs pass over results."""
        self._apart = True
        home = self.folder.resolve()
        for source in filter(Path.is_dir, self.sources):
            folders = {file.parent for file in files_under(source)} if home.exists() else set()
            if any(folder.resolve().is_relative_to(home) for folder in folders):
                raise ValueError(
                    f"{self.folder} holds images of {source}; give --out a folder of its own"
                )

    def is_ours(self, name: str) -> bool:
        path = self.folder / name
        digests = self._written.get(name)
        return digests is not None and path.is_file() and content_digest(path) in digests

    @contextmanager
    def staged(self, superseded: Sequence[str] = ()) -> Iterator[Path]:
        """Give a folder to write into, whose files take their places if the block ends well.

        Our earlier files that match a pattern of `superseded` are then deleted.
        """
        with ExitStack() as undo:
            _make_folder(self.folder, undo)
            with temporary_path(self.folder) as scratch:
                new, old = scratch / "new", scratch / "old"
                with explaining(self.folder):
                    new.mkdir(parents=True)
                yield new
                self._publish(new, old, superseded)
            undo.pop_all()
        if self._apart:
            self.mark()

    def adopt(self, paths: Iterable[Path]) -> None:
        """Count these files as ours. A folder of format 2 has results, but no ledger."""
        names = [path.relative_to(self.folder).as_posix() for path in paths]
        self._record({name: [content_digest(self.folder / name)] for name in names})

    def mark(self) -> None:
        """Mark a folder that lies among the inputs, or the next run would read it as more."""
        home = self.folder.resolve()
        if any(path.resolve() in home.parents for path in self.sources):
            (self.folder / RESULTS_MARK).touch()

    def _publish(self, new: Path, old: Path, superseded: Sequence[str]) -> None:
        """Move every file of `new` into place, or none. What they replace is moved to `old`."""
        files = sorted(filter(Path.is_file, new.rglob("*")))
        made = {file.relative_to(new).as_posix(): content_digest(file) for file in files}
        self._read_ledger()  # another run may have written here meanwhile
        self.check(list(made))
        stale = [
            name
            for name in self._written
            if name not in made
            and any(fnmatch(name, pattern) for pattern in superseded)
            and self.is_ours(name)
            and _identity(self.folder / name) not in self._inputs
        ]
        # Until the moves are done, a kill may leave either version of a file.
        self._record({name: [*self._written.get(name, []), made[name]] for name in made})
        with ExitStack() as undo:
            for name in [*stale, *made]:
                path = self.folder / name
                with explaining(path):
                    if os.path.lexists(path):
                        _move(path, old / name, undo)
                    if name in made:
                        _move(new / name, path, undo)
            undo.pop_all()
        self._record({name: [made[name]] for name in made})

    def _read_ledger(self) -> None:
        """A damaged ledger counts as an empty one, so that every file counts as the user's."""
        self._written: dict[str, list[str]] = {}
        self._damaged = False
        if (ledger := self.folder / LEDGER).exists():
            try:
                stored = json.loads(ledger.read_bytes())
                self._written = {name: list(digests) for name, digests in stored.items()}
            except (ValueError, TypeError, AttributeError):
                self._damaged = True

    def _record(self, digests: Mapping[str, list[str]]) -> None:
        self._written.update(digests)
        storage.write_text(self.folder / LEDGER, json.dumps(self._written))


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    _make_folder(target.parent, undo)
    shutil.move(source, target)
    undo.callback(shutil.move, target, source)


def _make_folder(folder: Path, undo: ExitStack) -> None:
    for part in [*reversed(folder.parents), folder]:
        if not part.is_dir():
            part.mkdir(exist_ok=True)
            undo.callback(_remove_if_empty, part)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _identity(path: Path) -> tuple[int, int] | str:
    """Return what is the same for every link to a file. Some drives number every file 0."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(path.resolve())
