"""Files of landmarks: CSV, long or wide; tpsDig's TPS; and COCO's keypoints.

Each is read as the points of some pictures, and written again for all in the same form. A point
that is missing is NaN.
"""

import json
import re
from abc import ABC, abstractmethod
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from liefit.io.metadata import Names, parsed
from liefit.io.storage import write_text
from liefit.io.tables import INDEX_COLUMNS, NAME_COLUMNS, NUMBER, read_cells
from liefit.io.writing import write_table

X_TITLE = re.compile(r"x[\W_]*\d*|x[\W_].*|.*[\W_\d]x", re.IGNORECASE)
Y_TITLE = re.compile(X_TITLE.pattern.replace("x", "y"), re.IGNORECASE)


class Landmarks(ABC):
    y_up = False

    def __init__(self, path: Path, names: list[str]) -> None:
        """`names` are those of all the pictures."""
        self.path = path
        self.names = names
        self.points: dict[int, np.ndarray] = {}  # by picture, as the file has them
        self.titles: list[str] = []  # of the points, where the file gives any
        self._pictures = Names(names)
        self._read()
        if not self.points:
            raise ValueError(f"{path} has no points for any picture")
        self.titles = self.titles or [
            str(k + 1) for k in range(len(next(iter(self.points.values()))))
        ]

    @abstractmethod
    def _read(self) -> None: ...

    @abstractmethod
    def write(self, path: Path, points: np.ndarray, sizes: np.ndarray) -> None:
        """(n, p, 2) points, for pictures of (n, 2) heights and widths."""

    def _index(self, name: str) -> int:
        if len(found := self._pictures.one_file(name, str(self.path))) != 1:
            raise ValueError(
                f"{self.path} names {name!r}, which is no picture; one is {self.names[0]!r}"
            )
        return found[0]

    def _add(self, index: int, points: np.ndarray) -> None:
        if np.isnan(points).all():
            return
        if index in self.points:
            raise ValueError(
                f"{self.path} has two sets of points for {self.names[index]}; keep one"
            )
        self.points[index] = points

    def _numbers(self, cells: Any) -> np.ndarray:
        numbers, words = parsed(np.ravel(cells).tolist())
        if words:
            raise ValueError(f"{self.path}: the coordinate {words[0]!r} is not a number")
        return numbers.reshape(np.shape(cells))

    def _text(self) -> str:
        try:
            return self.path.read_text("utf-8-sig")
        except UnicodeDecodeError as error:
            raise ValueError(f"{self.path} is not UTF-8 text; save it as that") from error


class Table(Landmarks):
    """Wide: a row a picture, with X1, Y1, X2… Long: a row a point, with x and y."""

    def _read(self) -> None:
        cells = read_cells(self.path)
        top = cells.iloc[0]
        self.titled = not NUMBER.fullmatch(top.iloc[-1]) and not self._pictures.find(top.iloc[0])
        if self.titled:
            cells = cells.iloc[1:].set_axis(top, axis=1)
            xs, ys = (
                [title for title in top if kind.fullmatch(title)] for kind in (X_TITLE, Y_TITLE)
            )
        else:
            xs, ys = list(cells.columns[1::2]), list(cells.columns[2::2])
        others = [title for title in cells if title not in (*xs, *ys)]
        if not xs or len(xs) != len(ys) or not others or cells.columns.has_duplicates:
            raise ValueError(
                f"{self.path} needs a column of file names, and then x and y, or X1, Y1, X2…"
            )
        self.key = max(others, key=lambda title: self._merit(title, cells[title]))
        self.xs, self.ys = xs, ys
        self.rows = cells.drop(
            columns=[t for t in others if t != self.key and str(t).lower() in INDEX_COLUMNS[:2]]
        )
        self.owners = np.array([*map(self._index, cells[self.key])])
        points = self._numbers(np.dstack([cells[xs], cells[ys]]))
        self.long = len(xs) == 1 and (
            len(set(self.owners)) < len(cells) or len(self.rows.columns) > 3
        )
        if self.long:
            return self._read_long(
                points[:, 0],
                [title for title in others if title in self.rows and title != self.key],
            )
        for index, row in zip(self.owners, points, strict=True):
            self._add(index, row)

    def _merit(self, title: Any, cells: pd.Series) -> tuple[int, bool, int]:
        """As the column of names. Numbers of points can pass for names without a suffix."""
        whole, stems = (
            sum(bool(self._pictures.find(cell, by)) for cell in cells) for by in (False, True)
        )
        return whole, str(title).lower() in NAME_COLUMNS, stems

    def _read_long(self, points: np.ndarray, others: list[str]) -> None:
        """Points go by a column that tells them apart in each picture, or else by order."""
        rows = self.rows.groupby(self.owners)
        telling = [title for title in others if (rows[title].nunique() == rows.size()).all()]
        self.label = min(telling, key=lambda title: self.rows[title].nunique(), default=None)
        labels = self.rows[self.label] if self.label else (rows.cumcount() + 1).astype(str)
        if not self.label and rows.size().nunique() > 1:
            raise ValueError(
                f"{self.path}: the pictures differ in their points; add a column that names each"
            )
        self.titles = list(labels.unique())
        self.places = labels.map(self.titles.index).to_numpy()
        for index in np.unique(self.owners):
            found = np.full((len(self.titles), 2), np.nan)
            found[self.places[self.owners == index]] = points[self.owners == index]
            self._add(index, found)

    def write(self, path: Path, points: np.ndarray, sizes: np.ndarray) -> None:
        each = len(self.titles) if self.long else 1
        table = self.rows.set_axis(self.owners * each + (self.places if self.long else 0))
        table = table[~table.index.duplicated()].reindex(range(len(points) * each))
        table[self.key] = np.repeat(self.names, each)
        if self.long and self.label:
            table[self.label] = self.titles * len(points)
        table[self.xs] = points[..., 0].reshape(len(table), -1)
        table[self.ys] = points[..., 1].reshape(len(table), -1)
        write_table(table, path, "%.8g", self.titled)


class Tps(Landmarks):
    """Its y runs up. The points of curves are carried too, and a negative point is missing."""

    y_up = True

    def _read(self) -> None:
        self.layout: list[str | None] = []  # the lines that count points, with None for each point
        self.notes: dict[int, list[str]] = {}
        text = "\n".join(line.strip() for line in self._text().splitlines() if line.strip())
        for block in re.split(r"(?im)^(?=LM\s*=)", text)[1:]:
            lines = block.splitlines()
            keys = [
                line.partition("=")[0].strip().upper() if "=" in line else None for line in lines
            ]
            values = {
                key: line.partition("=")[2].strip() for key, line in zip(keys, lines, strict=True)
            }
            index = self._index(values.get("IMAGE") or values.get("ID") or "")
            kept = {
                line: key in (None, "LM", "CURVES", "POINTS")
                for key, line in zip(keys, lines, strict=True)
            }
            self.notes[index] = [line for line in lines if not kept[line]]
            rows = [line.split() for line in lines if "=" not in line]
            counts = re.findall(r"(?im)^(?:LM|POINTS)\s*=\s*(\d+)", block)
            if {len(row) for row in rows} - {2} or len(rows) != sum(map(int, counts)):
                raise ValueError(
                    f"{self.path}: {self.names[index]} lacks the x and y that its LM= counts"
                )
            if rows:
                points = self._numbers(rows)
                self._add(index, np.where((points < 0).all(axis=1, keepdims=True), np.nan, points))
                self.layout = [line if "=" in line else None for line in lines if kept[line]]

    def write(self, path: Path, points: np.ndarray, sizes: np.ndarray) -> None:
        lines = []
        for index, (name, found) in enumerate(zip(self.names, points, strict=True)):
            rows = (f"{x:.5f} {y:.5f}" for x, y in np.nan_to_num(found, nan=-1))
            lines += [line or next(rows) for line in self.layout]
            lines += self.notes.get(index) or [f"IMAGE={name}", f"ID={Path(name).stem}"]
        write_text(path, "\n".join(lines) + "\n")


class Coco(Landmarks):
    """One annotation a picture. A point that is not labelled, with visibility 0, is missing."""

    def _read(self) -> None:
        try:
            self.file = json.loads(self._text())
            images = {image["id"]: image for image in self.file["images"]}
            self.images = {self._index(image["file_name"]): image for image in images.values()}
            self.given = {}
            for annotation in self.file["annotations"]:
                triples = np.array(annotation.get("keypoints") or [], float).reshape(-1, 3)
                if triples[:, 2].any():
                    index = self._index(images[annotation["image_id"]]["file_name"])
                    self._add(index, np.where(triples[:, 2:] > 0, triples[:, :2], np.nan))
                    self.given[index] = annotation
                    kinds = {kind["id"]: kind for kind in self.file.get("categories", ())}
                    self.titles = kinds.get(annotation.get("category_id"), {}).get("keypoints", [])
        except (LookupError, TypeError, AttributeError, json.JSONDecodeError) as error:
            raise ValueError(f"{self.path} is not a file of COCO keypoints: {error!r}") from error

    def write(self, path: Path, points: np.ndarray, sizes: np.ndarray) -> None:
        category = next(iter(self.given.values())).get("category_id", 1)
        images = []
        annotations = [*self.file["annotations"]]
        taken = [entry.get("id") for entry in (*self.images.values(), *annotations)]
        numbers = count(1 + max((number for number in taken if isinstance(number, int)), default=0))
        for index, (found, (height, width)) in enumerate(zip(points, sizes.tolist(), strict=True)):
            new = {
                "id": next(numbers),
                "file_name": self.names[index],
                "width": width,
                "height": height,
            }
            images.append(self.images.get(index, new))
            if index not in self.given:
                known = ~np.isnan(found[:, 0])
                corner, sides = found[known].min(axis=0), np.ptp(found[known], axis=0)
                annotation = {
                    "id": next(numbers),
                    "image_id": images[-1]["id"],
                    "category_id": category,
                }
                triples = np.c_[np.nan_to_num(found).astype(object), (2 * known).astype(object)]
                annotation["keypoints"] = triples.ravel().tolist()
                annotation |= {"num_keypoints": int(known.sum()), "iscrowd": 0}
                annotations.append(annotation | {"bbox": [*corner, *sides], "area": sides.prod()})
        write_text(path, json.dumps(self.file | {"images": images, "annotations": annotations}))


def read_landmarks(path: Path, names: list[str]) -> Landmarks:
    return {".tps": Tps, ".json": Coco}.get(path.suffix.lower(), Table)(path, names)


def upside_down(points: np.ndarray, heights: Any) -> np.ndarray:
    """Between a y that runs down from the top, and one that runs up from the bottom."""
    return np.stack([points[..., 0], np.expand_dims(heights, -1) - points[..., 1]], axis=-1)
