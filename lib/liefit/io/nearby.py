"""Finds the annotated pictures that lie outside the folder that is being annotated."""

import glob
import os
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path, PurePosixPath

from liefit.io.collection import Collection, LazyPicture
from liefit.io.files import content_digest, open_file
from liefit.io.formats import SUFFIXES
from liefit.io.names import Names
from liefit.io.outputs import Outputs


def named_elsewhere(
    named: Iterable[str], path: Path, pictures: Collection, photos: Path
) -> dict[str, Path]:
    """Return the files that are `named` in a landmark file, and are none of the `pictures`."""
    names = Names(pictures.names)
    spellings = {name: re.sub(r"\\+", "/", name) for name in named}
    folders = [path if path.is_dir() else path.parent, Path()]
    elsewhere = {}
    for name, text in spellings.items():
        if not names.find(text):
            place = _first_file(folders, text) or search(PurePosixPath(text).name, path, photos)
            if place:
                elsewhere[name] = place
    folders += {place.parent for place in elsewhere.values()}
    for name, text in spellings.items():
        place = _first_file(folders, text) if names.find(text) else None
        if place and not any(pictures.holds(index, place) for index in names.find(text)):
            if text in pictures.names:
                raise ValueError(
                    f"{path} names {text!r}, which may be {place} or the different picture of "
                    f"that name in {photos}. Put the right one's folder before the name"
                )
            elsewhere[name] = place
    return elsewhere


def _first_file(folders: Iterable[Path], name: str) -> Path | None:
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def search(name: str, annotations: Path, photos: Path, any_suffix: bool = False) -> Path | None:
    """Look for a picture in the folders around the annotations, and beside the photos."""
    pattern = glob.escape(name) + (".*" if any_suffix else "")
    home = annotations.absolute().parent
    searches = [(home, ""), (home, "*/"), (home, "*/*/"), (photos.absolute().parent, "*/")]
    for folder, depth in searches:
        places = [
            place
            for place in sorted(folder.glob(depth + pattern))
            if place.suffix.lower() in SUFFIXES
            and not place.is_relative_to(annotations.absolute())
            and not _is_result(place)
        ]
        if len({content_digest(place) for place in places}) > 1:
            raise ValueError(
                f"{annotations} names {name!r}, which may be {places[0]} or {places[-1]}. "
                "Put the annotations beside the right one"
            )
        if places:
            return places[0]
    return None


def with_files(pictures: Collection, files: Iterable[tuple[str, Path]]) -> Collection:
    """Return the pictures, and after them these files under these names."""
    more = [LazyPicture(name, partial(open_file, str(path)), name) for name, path in files]
    return Collection([*pictures.members, *more])


def _is_result(path: Path) -> bool:
    """An aligned copy or a proposed mask has its picture's name, and is not that picture."""
    folders = path.parents[:3]
    return any(
        Outputs(folder, []).is_ours(path.relative_to(folder).as_posix()) for folder in folders
    )


def name_from(folder: Path, place: Path) -> str:
    """Name a file by its path from a folder, so that the two can be moved together."""
    place, folder = place.resolve(), folder.resolve()
    if place.anchor != folder.anchor:  # on another of Windows' drives
        return place.as_posix()
    return Path(os.path.relpath(place, folder)).as_posix()
