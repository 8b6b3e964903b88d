"""labelme's JSON: a file for each picture, whose shapes of one point are the landmarks."""

import json
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from liefit.io.landmarks.conventions import Convention
from liefit.io.landmarks.records import Contents, Record, no_points
from liefit.io.nearby import name_from

CONVENTION = Convention(origin="corner", pixels="upright", units="stated")
Entry = dict[str, Any]
NEW_FILE: Entry = {"version": "5.0.0", "flags": {}, "shapes": [], "imageData": None}
NEW_SHAPE: Entry = {"group_id": None, "shape_type": "point", "flags": {}}
NEW: tuple[Entry, dict[int | None, Entry]] = (NEW_FILE, {})  # a file, and its points' shapes


def read(files: dict[Path, Entry]) -> Contents:
    shapes = {path: _titled_points(path, file) for path, file in files.items()}
    spellings: dict[str, str] = {}
    for own in sorted(shapes.values(), key=len, reverse=True):  # the fullest gives the order
        for title in own:
            spellings.setdefault(title.casefold(), title)
    places = {key: place for place, key in enumerate(spellings)}
    records = []
    for path, file in files.items():
        points, given = no_points(len(places)), {}
        for title, shape in shapes[path].items():
            (points[places[title.casefold()]],) = shape["points"]
            given[places[title.casefold()]] = shape
        size = (int(file.get("imageWidth") or 0), int(file.get("imageHeight") or 0))
        stated = size if min(size) > 0 else None
        records.append(Record(file["imagePath"], points, size=stated, extras=(file, given)))
    return Contents(list(spellings.values()), records)


def _titled_points(path: Path, file: Entry) -> dict[str, Entry]:
    """Points that share a label are numbered in their order."""
    points = [shape for shape in file["shapes"] if len(shape["points"]) == 1]
    if len({shape.get("group_id") for shape in points} - {None}) > 1:
        raise ValueError(f"{path} has the points of several groups; keep one")
    totals = Counter(shape["label"].strip().casefold() for shape in points)
    seen: Counter[str] = Counter()
    titled = {}
    for shape in points:
        label = shape["label"].strip()
        seen[key := label.casefold()] += 1
        titled[label if totals[key] == 1 else f"{label} {seen[key]}"] = shape
    return titled


def texts(contents: Contents, folder: Path, photos: Path) -> dict[Path, str]:
    """Return each picture's file. labelme finds the picture by its path from that file."""
    stems = Counter(PurePosixPath(record.name).with_suffix("") for record in contents.records)
    files = {}
    for record in contents.records:
        file, given = record.extras if record.extras else NEW
        shapes = [shape for shape in file["shapes"] if len(shape["points"]) != 1]
        for title, source, xy in zip(contents.titles, contents.sources, record.points, strict=True):
            if not np.isnan(xy).any():
                shapes.append(
                    given.get(source, NEW_SHAPE) | {"label": title, "points": [xy.tolist()]}
                )
        stem = PurePosixPath(record.name).with_suffix("")
        path = folder / f"{stem if stems[stem] == 1 else record.name}.json"
        picture = name_from(path.parent, photos if photos.is_file() else photos / record.name)
        width, height = record.size or (None, None)
        about = {"imagePath": picture, "imageHeight": height, "imageWidth": width}
        files[path] = json.dumps(file | {"shapes": shapes} | about, indent=2)
    return files
