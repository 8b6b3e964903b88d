"""Finds the collections of annotated pictures in the data folder."""

import hashlib
from pathlib import Path

from liefit.io.files import content_digest, folder_name


def collections_in(data_folder: Path) -> dict[str, Path]:
    """Return each folder, one or two levels down, that has `images` and points or masks."""
    places = [*data_folder.glob("*/images"), *data_folder.glob("*/*/images")]
    folders = [place.parent for place in places]
    return {
        folder_name("-".join(folder.relative_to(data_folder).parts).replace(".", "_")): folder
        for folder in sorted(folders)
        if (folder / "points.csv").is_file() or (folder / "masks").is_dir()
    }


def digest_of(folder: Path) -> str:
    parts = [folder / name for name in ("images", "points.csv", "masks")]
    digests = [content_digest(part) for part in parts if part.exists()]
    return hashlib.sha256("".join(digests).encode()).hexdigest()
