"""Listing: the pictures of a folder, a zip or an array, by name."""

import hashlib
import logging
import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path, PureWindowsPath
from types import MappingProxyType
from typing import IO

import numpy as np

from liefit.io import formats
from liefit.io.dataset import Header, Picture, TooLarge
from liefit.io.formats import SUFFIXES
from liefit.io.units import white_of_type

MAX_FILE_BYTES = 2**30
MAX_ARCHIVE_BYTES = 2**34  # unpacked
RESULTS_MARK = ".liefit-results"  # a folder that holds this file is our output, never input
log = logging.getLogger("liefit")

Opener = Callable[[str], IO[bytes]]


@dataclass(frozen=True)
class ImageFiles:
    names: list[str]  # relative, sorted
    read: Callable[[str], bytes]
    opener: Opener | None = None  # for a look at a file's start
    others: Sequence[str] = ()  # the files that were passed over, hidden ones aside
    spellings: Mapping[str, str] = field(default_factory=dict)  # of each name, as it is stored

    def open(self, name: str) -> IO[bytes]:
        return self.opener(name) if self.opener else BytesIO(self.read(name))

    def header(self, name: str, pages: str) -> Header:
        with self.open(name) as stream:
            return formats.header(stream, pages)

    def pictures(self, name: str, pages: str) -> Iterator[Picture]:
        return formats.pictures(self.read(name), pages)


class ImageArrays:
    """(h, w[, c]) arrays, listed as files are. They are named by their places."""

    others: Sequence[str] = ()
    spellings: Mapping[str, str] = MappingProxyType({})

    def __init__(self, images: Sequence[np.ndarray] | np.ndarray) -> None:
        self.images = images
        self.names = list(map(str, range(len(images))))

    def header(self, name: str, pages: str) -> Header:
        image = np.atleast_3d(self.images[int(name)])
        return Header(image.shape[0], image.shape[1], image.shape[2], white_of_type(image.dtype))

    def pictures(self, name: str, pages: str) -> Iterator[Picture]:
        image = np.atleast_3d(self.images[int(name)])
        yield Picture(image, None, white_of_type(image.dtype))


Listing = ImageFiles | ImageArrays


def holds_image_files(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in {".zip", *SUFFIXES}


def image_files(path: Path) -> ImageFiles:
    zipped = path.is_file() and path.suffix.lower() == ".zip"
    places, open_place = _of_zip(path) if zipped else _of_folder(path)
    by_name: dict[str, str] = {}
    for stored in places:
        if by_name.setdefault(name := as_text(stored), stored) != stored and _is_image(name):
            raise ValueError(f"{path} has two spellings of the name {name}; rename one")
    names = sorted(filter(_is_image, by_name))
    if not names:
        raise ValueError(f"{path} holds no images ({', '.join(sorted(SUFFIXES))})")

    def read(name: str) -> bytes:
        with open_place(places[by_name[name]]) as stream:
            return stream.read()

    others = sorted(name for name in by_name if _is_visible(name) and not _is_image(name))
    return ImageFiles(names, read, lambda name: open_place(places[by_name[name]]), others, by_name)


def as_text(name: str) -> str:
    """Bytes that are not UTF-8 count as Latin-1. macOS spells accents apart from their letters."""
    text = re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), name)
    return unicodedata.normalize("NFC", text)


def files_under(path: Path) -> list[Path]:
    """A file itself, or the images of a folder."""
    places = _of_folder(path)[0]
    whole = path.is_file()
    return [
        Path(at) for name, at in places.items() if (whole or _is_image(name)) and os.path.exists(at)
    ]


def _is_visible(name: str) -> bool:
    return not any(part[:1] == "." or part == "__MACOSX" for part in name.split("/"))


def _is_image(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in SUFFIXES and _is_visible(name)


def _of_folder(root: Path) -> tuple[dict[str, str], Opener]:
    places = {root.name: str(root)} if root.is_file() else {}
    for folder, subfolders, files in os.walk(root, followlinks=True):
        # A link back to a parent would repeat its images without end.
        here = Path(folder).resolve()
        subfolders[:] = [
            name
            for name in subfolders
            if not name.startswith(".")
            and not (here / name / RESULTS_MARK).exists()
            and not here.is_relative_to((here / name).resolve())
        ]
        inside = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        places |= {inside + file: os.path.join(folder, file) for file in files}

    def open_place(place: str) -> IO[bytes]:
        if os.path.getsize(place) > MAX_FILE_BYTES:
            raise TooLarge(f"{place} is past the limit of {MAX_FILE_BYTES:,} bytes a file")
        return open(place, "rb")

    return places, open_place


def _of_zip(path: Path) -> tuple[dict[str, str], Opener]:
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise ValueError(f"cannot read {path} as a zip: {error}") from error
    members: dict[str, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        name = member.filename.replace("\\", "/").removeprefix("./")
        if name[:1] == "/" or any(p == ".." or PureWindowsPath(p).drive for p in name.split("/")):
            log.warning("Passed over %s, whose name leads out of %s.", member.filename, path.name)
        elif not name.endswith("/") and members.setdefault(name, member) is not member:
            raise ValueError(f"{path} holds two files named {name}")
    sizes = {name: member.file_size for name, member in members.items() if _is_image(name)}
    if sum(sizes.values()) > MAX_ARCHIVE_BYTES or max(sizes.values(), default=0) > MAX_FILE_BYTES:
        raise ValueError(
            f"{path} unpacks past the limit of {MAX_ARCHIVE_BYTES:,} bytes, "
            f"or of {MAX_FILE_BYTES:,} a file"
        )
    # Zipping a folder puts its name before every file's.
    tops = {name.partition("/")[0] for name in sizes}
    prefix = f"{tops.pop()}/" if len(tops) == 1 else ""
    return {name.removeprefix(prefix): m.filename for name, m in members.items()}, archive.open


def content_digest(path: Path) -> str:
    """Changes with the names and bytes of the images, and with nothing else."""
    if not path.is_dir():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    digest = hashlib.sha256()
    files = image_files(path)
    for name in files.names:
        digest.update(os.fsencode(name) + hashlib.sha256(files.read(name)).digest())
    return digest.hexdigest()


def metadata_file(
    path: str | os.PathLike[str], metadata: str | os.PathLike[str] | None
) -> Path | None:
    default = Path(path).expanduser() / "metadata.csv"
    return Path(metadata).expanduser() if metadata else default if default.exists() else None


def folder_name(path: str) -> str:
    """A path's last part, less its suffix and what Snakemake or a shell would take for syntax."""
    place = Path(os.path.abspath(Path(path).expanduser()))
    name = place.name if place.is_dir() else place.stem
    return re.sub(r"[^\w .-]", "_", name).strip(" .") or "data"
