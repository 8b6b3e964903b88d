"""Writes annotations in any format, with all else that their own file of that format held."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from liefit.io import storage
from liefit.io.annotations import CHECKED, PROPOSED, Annotations
from liefit.io.collection import Collection
from liefit.io.landmarks import labelme, side
from liefit.io.landmarks.conventions import Convention, moved, unit_sides
from liefit.io.landmarks.reading import FORMATS, Source, stated_header, with_flags
from liefit.io.landmarks.records import BESIDE_ZERO, Contents, Record
from liefit.io.landmarks.signature import DECIMALS, FINE_DECIMALS, signed

TABLES = ("long", "wide", "imagej", "deeplabcut")
FORMATS_OF_SUFFIX: dict[str, tuple[str, ...]] = {
    ".tps": ("tps",),
    ".json": ("coco",),
    ".csv": TABLES,
    ".tsv": TABLES,
    ".txt": TABLES,
    "": ("labelme",),
}


def format_for(path: Path, source: Source | None, asked: str | None = None) -> str:
    """The suffix chooses. Of the tables, it is the kind that is asked for, or that came."""
    suffix = path.suffix.lower()
    came = source.format if source else None
    is_like_source = source and suffix == source.path.suffix.lower() and came in TABLES
    choices = FORMATS_OF_SUFFIX.get(suffix, TABLES if is_like_source else ())
    if not choices:
        raise ValueError(f"no landmark file ends like {path.name}; give .tps, .csv or .json")
    if asked and asked not in choices:
        fitting = next(key for key, formats in FORMATS_OF_SUFFIX.items() if asked in formats)
        raise ValueError(f"for {asked}, --out is {f'a {fitting} file' if fitting else 'a folder'}")
    return asked or (came if came and came in choices else choices[0])


def write_landmarks(path: Path, data: Annotations, pictures: Collection, **options: Any) -> None:
    """Write the file and its side table. A kill between the two loses nothing of the old ones."""
    for place, content in landmark_files(path, data, pictures, **options).items():
        with storage.atomic(place) as partial:
            partial.write_bytes(content)
            if place.exists():
                shutil.copymode(place, partial)


def landmark_files(
    path: Path,
    data: Annotations,
    pictures: Collection,
    listed: int | None = None,
    photos: Path = Path(),
    **options: Any,
) -> dict[Path, bytes]:
    """Return what the side table and the file hold. The file has only the first `listed` rows."""
    format = format_for(path, data.layout, options.get("out_format"))
    source: Source | None = data.layout if data.layout and data.layout.format == format else None
    convention = FORMATS[format].CONVENTION
    if source:
        convention = source.convention
    elif not data.layout:
        convention = with_flags(convention, format, options)
    if not data.titles and format != "tps":  # other programs refuse a table with no points
        data = replace(Annotations.empty(data.names, ["1"]), scales=data.scales)
    if listed or not source:  # without its picture, a record cannot be converted
        data = data.head(len(pictures))
    in_file, records = _in_file(data, pictures, convention, source)
    rows = range(listed or len(data.names))
    contents = Contents(data.titles, [records[row] for row in _ordered(rows, source)], data.curves)
    contents.extras = source.contents.extras if source else None
    contents.sources = _sources(data.titles, source.titles if source else [])
    texts = {side.side_table(path): side.text(in_file, convention, path.name)}
    if format == "labelme":
        texts |= labelme.texts(contents, path, photos)
    elif format in TABLES:
        texts[path] = FORMATS[format].text(contents, "\t" if path.suffix.lower() == ".tsv" else ",")
    else:
        texts[path] = FORMATS[format].text(contents)
    return {place: text.encode("utf-8", "surrogateescape") for place, text in texts.items()}


def _in_file(
    data: Annotations, pictures: Collection, convention: Convention, source: Source | None
) -> tuple[Annotations, list[Record]]:
    """Return the annotations in the file's coordinates, and a record for each of their rows."""
    in_file, records = data.copy(), []
    for row, name in enumerate(data.names):
        given = source.records.get(row) if source else None
        record = replace(given, name=name) if given else Record(name, data.points[row])
        header = pictures.headers[row] if row < len(pictures) else stated_header(record)
        if header and (not record.size or convention.units == "pixels"):
            width, height = convention.size(header).tolist()
            record.size = (width, height)
        matrix = convention.matrix(record, header)
        across, down = unit_sides(matrix)
        points = moved(np.linalg.inv(matrix), data.points[row])
        points[(points.round(9) == 0).all(axis=1), 0] = BESIDE_ZERO / across
        decimals = DECIMALS if max(across, down) <= 1 and row < len(pictures) else FINE_DECIMALS
        proposed, checked = data.states[row] == PROPOSED, data.states[row] == CHECKED
        if row < len(pictures):  # any other record stays as it was read
            points[proposed] = signed(points[proposed], decimals)
            points[checked] = points[checked].round(decimals)  # or it would pass for a proposal
        record.points = in_file.points[row] = points.round(decimals + 3) + 0.0
        sides = unit_sides(matrix, data.aspects[row])
        record.scale = in_file.scales[row] = data.scales[row] * sides[0]
        in_file.aspects[row] = sides[1] / sides[0]
        records.append(record)
    return in_file, records


def _ordered(rows: range, source: Source | None) -> list[int]:
    """A file that lists most of the pictures keeps its order, on which other tables may rely."""
    given = [row for row in source.records if row in rows] if source else []
    return list(dict.fromkeys([*given, *rows] if 2 * len(given) > len(rows) else rows))


def _sources(titles: list[str], old: list[str]) -> list[int | None]:
    """Return where each point was. One whose title is new took the place of one that is gone."""
    places = {title: place for place, title in enumerate(old)}
    renamed = {place for place, title in enumerate(old) if title not in titles}
    return [places.get(title, k if k in renamed else None) for k, title in enumerate(titles)]
