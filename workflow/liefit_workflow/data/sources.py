"""The named data sets: their files, where those come from, and their checksums."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SMILING = "smiling"  # the label of a face


@dataclass(frozen=True)
class RemoteFile:
    name: str
    sha256: str
    urls: tuple[str, ...]
    of_content: bool = False  # mirrors differ in the gzip wrapping, so the sum is of what is inside
    may_differ: bool = False  # a copy that the user supplies may be a subset, or unpacked
    optional: bool = False

    def path(self, folder: Path) -> Path:
        unpacked = (folder / self.name).with_suffix("")
        return unpacked if self.may_differ and unpacked.is_dir() else folder / self.name


@dataclass(frozen=True)
class Source:
    name: str
    title: str
    stand_in_title: str
    measures: str
    files: tuple[RemoteFile, ...]

    def paths(self, data_dir: Path) -> list[Path]:
        return [file.path(data_dir / self.name) for file in self.files]

    def is_present(self, data_dir: Path) -> bool:
        return all(f.optional or f.path(data_dir / self.name).exists() for f in self.files)


def _source(name: str, about: dict[str, Any]) -> Source:
    """It lists its `files`; or their `sums`, by their paths under one `folder`."""
    files = [RemoteFile(**file | {"urls": tuple(file["urls"])}) for file in about.get("files", ())]
    for path, digest in about.get("sums", {}).items():
        files.append(RemoteFile(Path(path).name, digest, (f"{about['folder']}/{path}",)))
    return Source(name, about["title"], about["stand_in_title"], about["measures"], tuple(files))


_TABLE = tomllib.loads(Path(__file__).with_name("sources.toml").read_text("utf-8"))
DOWNLOADS = {name: _source(name, about) for name, about in _TABLE.items()}
WINGS = DOWNLOADS["wings"]  # for the study of alignment alone
SOURCES = {name: source for name, source in DOWNLOADS.items() if source is not WINGS}
MNIST, KANNADA, CELEBA = (SOURCES[name] for name in ("mnist", "kannada", "celeba"))
