"""The image files of a folder or a zip."""

import hashlib
import os
import unicodedata
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

SUFFIXES = {
    ".bmp",
    ".gif",
    ".jpeg",
    ".jpg",
    ".pbm",
    ".pgm",
    ".png",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
}
MAX_FILE_BYTES = 2**30
MAX_ARCHIVE_BYTES = 2**34  # unpacked
RESULTS_MARK = ".liefit-results"  # a folder that holds this file is our output, never input


@dataclass(frozen=True)
class ImageFiles:
    names: list[str]  # relative, sorted
    read: Callable[[str], bytes]


def holds_image_files(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in {".zip", *SUFFIXES}


def image_files(path: Path) -> ImageFiles:
    places, read = (
        _of_zip(path) if path.is_file() and path.suffix.lower() == ".zip" else _of_folder(path)
    )
    # macOS spells accents apart from their letters, which would change the order.
    by_name = {unicodedata.normalize("NFC", name): place for name, place in places.items()}
    if not by_name:
        raise ValueError(f"{path} holds no images ({', '.join(sorted(SUFFIXES))})")
    return ImageFiles(sorted(by_name), lambda name: read(by_name[name]))


def _is_image(name: str) -> bool:
    path = PurePosixPath(name)
    hidden = any(part.startswith(".") or part == "__MACOSX" for part in path.parts)
    return path.suffix.lower() in SUFFIXES and not hidden and not path.is_absolute()


def _of_folder(root: Path) -> tuple[dict[str, str], Callable[[str], bytes]]:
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
        inside = Path(folder).relative_to(root)
        places |= {(inside / file).as_posix(): os.path.join(folder, file) for file in files}

    def read(place: str) -> bytes:
        if os.path.getsize(place) > MAX_FILE_BYTES:
            raise ValueError(f"{place} is past the limit of {MAX_FILE_BYTES:,} bytes a file")
        return Path(place).read_bytes()

    return {name: place for name, place in places.items() if _is_image(name)}, read


def _of_zip(path: Path) -> tuple[dict[str, str], Callable[[str], bytes]]:
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise ValueError(f"cannot read {path} as a zip: {error}") from error
    sizes = {m.filename: m.file_size for m in archive.infolist() if _is_image(m.filename)}
    if sum(sizes.values()) > MAX_ARCHIVE_BYTES or max(sizes.values(), default=0) > MAX_FILE_BYTES:
        raise ValueError(
            f"{path} unpacks past the limit of {MAX_ARCHIVE_BYTES:,} bytes, "
            f"or of {MAX_FILE_BYTES:,} a file"
        )
    # Zipping a folder puts its name before every file's.
    tops = {name.partition("/")[0] for name in sizes}
    prefix = f"{tops.pop()}/" if len(tops) == 1 else ""
    return {name.removeprefix(prefix): name for name in sizes}, archive.read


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
