"""COCO's keypoints. Each picture has one annotation of the category that is meant."""

import json
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from liefit.io.landmarks.conventions import Convention
from liefit.io.landmarks.records import Choices, Contents, Record, choose_one, no_points

CONVENTION = Convention(origin="corner", units="stated")
Entry = dict[str, Any]
NEW: tuple[Entry, Entry] = ({}, {"id": 1})  # a file, and its category


@dataclass(frozen=True)
class Image:
    entry: Entry
    ours: list[Entry]  # the annotations of our category, of which at most one has points
    others: list[Entry]


def read(path: Path, file: Entry, choices: Choices) -> Contents:
    category = _category(path, file, choices)
    by_image = defaultdict(list)
    for annotation in file["annotations"]:
        by_image[annotation["image_id"]].append(annotation)
    records = []
    for entry in file["images"]:
        everything, name = by_image[entry["id"]], entry["file_name"]
        ours = [own for own in everything if own.get("category_id", 1) == category["id"]]
        marked = list(filter(_has_points, ours))
        if len(marked) > 1:
            raise ValueError(f"{path} has two sets of points for {name}; keep one")
        points = _points(marked[0]) if marked else no_points(0)
        size = (int(entry.get("width") or 0), int(entry.get("height") or 0))
        image = Image(entry, ours, [own for own in everything if own not in ours])
        records.append(Record(name, points, size=size if min(size) > 0 else None, extras=image))
    contents = Contents.numbered(records, path, extras=(file, category))
    if titles := list(map(str, category.get("keypoints") or [])):
        if contents.titles and len(titles) != len(contents.titles):
            raise ValueError(
                f"{path} names {len(titles)} keypoints, and gives {len(contents.titles)}"
            )
        for record in records:
            record.points = record.points if contents.titles else no_points(len(titles))
        if len(set(titles)) == len(titles):
            return Contents(titles, records, extras=contents.extras)
    return contents


def _category(path: Path, file: Entry, choices: Choices) -> Entry:
    listed = {kind["id"]: kind for kind in file.get("categories") or ()}
    used = [own.get("category_id", 1) for own in file["annotations"] if _has_points(own)]
    ids = used or [key for key, kind in listed.items() if kind.get("keypoints")] or [*listed, 1][:1]
    kinds = [listed.get(key, {"id": key}) for key in dict.fromkeys(ids)]
    names = [str(kind.get("name", kind["id"])) for kind in kinds]
    if len(set(names)) < len(names):
        names = [str(kind["id"]) for kind in kinds]
    return kinds[names.index(choose_one(names, choices, path, "categories"))]


def _points(annotation: Entry) -> np.ndarray:
    """A point with the visibility 0 is missing, whatever its coordinates."""
    triples = np.array(annotation.get("keypoints") or [], float).reshape(-1, 3)
    return np.where(triples[:, 2:] > 0, triples[:, :2], np.nan)


def _has_points(annotation: Entry) -> bool:
    return not np.isnan(_points(annotation)).all()


def text(contents: Contents) -> str:
    file, category = contents.extras or NEW
    taken = [entry.get("id") for entry in (*file.get("images", ()), *file.get("annotations", ()))]
    unused = count(1 + max((number for number in taken if isinstance(number, int)), default=0))
    images, annotations = [], []
    for record in contents.records:
        image = record.extras or Image({"id": next(unused), "file_name": record.name}, [], [])
        images.append(image.entry | dict(zip(("width", "height"), record.size or (), strict=False)))
        old = _annotation_for(record.points, image.ours)
        annotations += [own for own in (*image.others, *image.ours) if own is not old]
        if old or not np.isnan(record.points).all():
            new = {"id": next(unused), "image_id": image.entry["id"], "category_id": category["id"]}
            annotations.append(_with_points(new | (old or {}), record.points, contents.sources))
    # CVAT refuses a file that lacks any of these.
    annotations = [{"segmentation": [], "iscrowd": 0} | own for own in annotations]
    ours = {"name": "specimen", "supercategory": ""} | category | {"keypoints": contents.titles}
    ours["skeleton"] = _skeleton(category.get("skeleton") or [], contents.sources)
    kinds = {kind["id"]: kind for kind in (*(file.get("categories") or ()), ours)}
    parts = {"images": images, "annotations": annotations, "categories": list(kinds.values())}
    return json.dumps({"info": {}, "licenses": []} | file | parts)


def _annotation_for(points: np.ndarray, ours: list[Entry]) -> Entry | None:
    """Return the one that has points already, or else the box that holds most of these."""

    def claim(annotation: Entry) -> float:
        left, top, width, height = annotation.get("bbox") or (0, 0, 0, 0)
        inside = (points >= (left, top)) & (points <= (left + width, top + height))
        return np.inf if _has_points(annotation) else inside.all(axis=1).sum()

    return max(ours, key=claim, default=None)


def _with_points(annotation: Entry, points: np.ndarray, sources: list[int | None]) -> Entry:
    """A point that has not moved keeps its visibility, and a box that a person drew stays."""
    old = _points(annotation)
    keypoints: list[float] = []
    for (x, y), source in zip(points.tolist(), sources, strict=True):
        if source is not None and source < len(old) and np.allclose(old[source], (x, y), 0, 1e-4):
            keypoints += annotation["keypoints"][3 * source : 3 * source + 3]
        else:
            keypoints += [0, 0, 0] if np.isnan(x) else [x, y, 2]
    new = annotation | {
        "keypoints": keypoints,
        "num_keypoints": sum(v > 0 for v in keypoints[2::3]),
    }
    box = annotation.get("bbox")
    if not box or np.allclose(box, _box(old)):
        new["bbox"] = box = _box(points)
        new.pop("area", None)
    return {"area": box[2] * box[3]} | new


def _box(points: np.ndarray) -> list[float]:
    known = points[~np.isnan(points[:, 0])]
    return [*known.min(axis=0), *np.ptp(known, axis=0)] if len(known) else [0.0] * 4


def _skeleton(edges: list[list[int]], sources: list[int | None]) -> list[list[int]]:
    """Its edges count the keypoints from 1, so they follow those that are added or removed."""
    if sources == list(range(len(sources))) and np.max(edges, initial=0) <= len(sources):
        return edges
    numbers = {source + 1: place + 1 for place, source in enumerate(sources) if source is not None}
    return [[numbers[end] for end in edge] for edge in edges if set(edge) <= set(numbers)]
