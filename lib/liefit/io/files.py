"""Finds the image files of a folder or a zip."""

import hashlib
import logging
import os
import re
import unicodedata
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO

from liefit.io.collection import Collection, LazyPicture
from liefit.io.dataset import TooLarge
from liefit.io.formats import SUFFIXES
from liefit.io.formats.dicom import is_dicom

MAX_FILE_BYTES = 2**30
MAX_ARCHIVE_BYTES = 2**34  # unpacked
RESULTS_MARK = ".liefit-results"  # a folder that holds this file is our output, never input
log = logging.getLogger("liefit")

Opener = Callable[[], IO[bytes]]


def holds_image_files(path: Path) -> bool:
    if path.is_dir() or path.suffix.lower() == ".zip":
        return True
    return _is_image(path.name.lstrip("."), partial(open_file, str(path)))


def image_files(path: Path) -> Collection:
    """List the images of a folder or a zip, or one image, in the order of their names."""
    if path.is_file() and path.suffix.lower() == ".zip":
        openers = _zip_members(path)
    else:
        openers = {name: partial(open_file, place) for name, place in _folder_files(path).items()}
    spellings: dict[str, str] = {}
    for spelling in openers:
        name = as_text(spelling)
        if name in spellings and _is_image(name, openers[spelling]):
            raise ValueError(f"{path} has two spellings of the name {name}; rename one")
        spellings[name] = spelling
    names = sorted(filter(_is_visible, spellings))
    files = [LazyPicture(name, openers[spellings[name]], spellings[name]) for name in names]
    images = [file for file in files if _is_image(file.name, openers[file.spelling])]
    if not images:
        raise ValueError(f"{path} holds no images ({', '.join(sorted(SUFFIXES))})")
    return Collection(images, sorted(set(names) - {image.name for image in images}))


def as_text(name: str) -> str:
    """Bytes that are not UTF-8 count as Latin-1. macOS spells accents apart from their letters."""
    text = re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), name)
    return unicodedata.normalize("NFC", text)


def files_under(path: Path) -> list[Path]:
    """Return a file itself, or the images of a folder."""
    if path.is_file():
        return [path]
    files = _folder_files(path).items()
    images = (Path(place) for name, place in files if _is_image(name, partial(open_file, place)))
    return list(filter(Path.exists, images))


def _is_visible(name: str) -> bool:
    return not any(part[:1] == "." or part == "__MACOSX" for part in name.split("/"))


def _is_image(name: str, opener: Opener) -> bool:
    """Go by the suffix, or by the first bytes: scanners give DICOM names such as IM0001."""
    if not _is_visible(name) or os.path.basename(name).upper() == "DICOMDIR":  # a disc's index
        return False
    if os.path.splitext(name)[1].lower() in SUFFIXES:
        return True
    try:
        with opener() as stream:
            return is_dicom(stream)
    except (OSError, RuntimeError, TooLarge, zipfile.BadZipFile):  # such as a locked file
        return False


def _folder_files(root: Path) -> dict[str, str]:
    """Return the path of every file, by its name within the folder."""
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
    return places


def open_file(place: str) -> IO[bytes]:
    if os.path.exists(place) and not os.path.isfile(place):  # reading a pipe would wait for ever
        raise OSError(f"{place} is not a plain file")
    if os.path.getsize(place) > MAX_FILE_BYTES:
        raise TooLarge(f"{place} is past the limit of {MAX_FILE_BYTES:,} bytes a file")
    return open(place, "rb")


def _zip_members(path: Path) -> dict[str, Opener]:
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
    sizes = {
        name: member.file_size
        for name, member in members.items()
        if _is_image(name, partial(archive.open, member))
    }
    if sum(sizes.values()) > MAX_ARCHIVE_BYTES or max(sizes.values(), default=0) > MAX_FILE_BYTES:
        raise ValueError(
            f"{path} unpacks past the limit of {MAX_ARCHIVE_BYTES:,} bytes, "
            f"or of {MAX_FILE_BYTES:,} a file"
        )
    # Zipping a folder puts its name before every file's.
    tops = {name.partition("/")[0] for name in sizes}
    prefix = f"{tops.pop()}/" if len(tops) == 1 else ""
    return {name.removeprefix(prefix): partial(archive.open, members[name]) for name in members}


def content_digest(path: Path) -> str:
    """Hash a file, or the names and bytes of a folder's images."""
    if not path.is_dir():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    digest = hashlib.sha256()
    for image in image_files(path).members:
        digest.update(os.fsencode(image.name) + hashlib.sha256(image.read_bytes()).digest())
    return digest.hexdigest()


def metadata_file(
    path: str | os.PathLike[str], metadata: str | os.PathLike[str] | None
) -> Path | None:
    if metadata:
        return Path(metadata).expanduser()
    default = Path(path).expanduser() / "metadata.csv"
    return default if default.exists() else None


def folder_name(path: str) -> str:
    """Name a folder after a path, without what Snakemake or a shell would take for syntax."""
    place = Path(os.path.abspath(Path(path).expanduser()))
    name = place.name if place.is_dir() else place.stem
    return re.sub(r"[^\w .-]", "_", name).strip(" .") or "data"
