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

from liefit.io.names import Names
from liefit.io.numbers import parsed
from liefit.io.storage import write_text
from liefit.io.tables import read_table, read_text
from liefit.io.writing import write_table

X_TITLE = re.compile(r"x[\W_]*\d*|x[\W_].*|.*[\W_\d]x", re.IGNORECASE)
Y_TITLE = re.compile(X_TITLE.pattern.replace("x", "y"), re.IGNORECASE)
TPS_COUNT = re.compile(r"(LM|POINTS)\s*=\s*(?P<points>\d+)|CURVES\s*=", re.IGNORECASE)


class Landmarks(ABC):
    y_up = False

    def __init__(self, path: Path, names: list[str]) -> None:
        """Read the file. The `names` are those of all the pictures."""
        self.path = path
        self.names = names
        self.points: dict[int, np.ndarray] = {}  # by picture, as the file has them
        self.titles: list[str] = []  # of the points, where the file gives any
        self._pictures = Names(names)
        self._read()
        if not self.points:
            raise ValueError(f"{path} has no points for any picture")
        n_points = len(next(iter(self.points.values())))
        self.titles = self.titles or [str(number + 1) for number in range(n_points)]

    @abstractmethod
    def _read(self) -> None: ...

    @abstractmethod
    def write(self, path: Path, points: np.ndarray, sizes: np.ndarray) -> None:
        """Write (n, p, 2) points for the first n pictures, which have these heights and widths."""

    def _index(self, name: str, place: str = "") -> int:
        return self._pictures.one_picture(name, f"{self.path}{place}")

    def _add(self, index: int, points: np.ndarray) -> None:
        if np.isnan(points).all():
            return
        if index in self.points:
            raise ValueError(
                f"{self.path} has two sets of points for {self.names[index]}; keep one"
            )
        self.points[index] = points


class Csv(Landmarks):
    """A wide table has a row a picture, with X1, Y1, X2… A long one has a row a point."""

    def _read(self) -> None:
        self.table = table = read_table(self.path, self._pictures)
        columns = list(table.cells)
        self.xs, self.ys = columns[1::2], columns[2::2]
        if table.has_header:
            self.xs = [column for column in columns if X_TITLE.fullmatch(table.titles[column])]
            self.ys = [column for column in columns if Y_TITLE.fullmatch(table.titles[column])]
            y_by_point = {_point_name(table.titles[column], "y"): column for column in self.ys}
            partners = [y_by_point.get(_point_name(table.titles[x], "x"), -1) for x in self.xs]
            if sorted(partners) == self.ys:  # X2 goes with Y2, wherever that column is
                self.ys = partners
        others = [column for column in columns if column not in self.xs + self.ys]
        if not self.xs or len(self.xs) != len(self.ys) or not others:
            raise ValueError(
                f"{self.path} needs a column of file names, and then x and y, or X1, Y1, X2…"
            )
        self.key = table.name_column(self._pictures, others, repeats=True)
        row_numbers = [column for column in table.titled("", "unnamed: 0") if column != self.key]
        self.rows = table.cells.drop(columns=row_numbers)
        others = [column for column in others if column not in (self.key, *row_numbers)]
        named = self.rows[self.key].items()
        self.owners = np.array([self._index(name, f", line {line}") for line, name in named])
        points = np.dstack(np.hsplit(table.numbers(self.xs + self.ys), 2))
        names_repeat = len(set(self.owners)) < len(self.owners)
        self.is_long = len(self.xs) == 1 and (names_repeat or bool(others))
        if self.is_long:
            self._read_long(points[:, 0], others)
        else:
            for index, row in zip(self.owners, points, strict=True):
                self._add(index, row)

    def _read_long(self, points: np.ndarray, others: list[int]) -> None:
        """Points are known by a column that tells them apart in each picture, or else by order."""
        rows = self.rows.groupby(self.owners)
        telling = [column for column in others if (rows[column].nunique() == rows.size()).all()]
        self.label = min(telling, key=lambda column: self.rows[column].nunique(), default=None)
        if self.label is not None:
            labels = self.rows[self.label]
            # "Tip" and "tip." are one point, unless some picture has both.
            plain = labels.str.normalize("NFKC").str.casefold().str.rstrip(".")
            if (plain.groupby(self.owners).nunique() == rows.size()).all():
                labels = labels.groupby(plain).transform("first")
        elif rows.size().nunique() == 1:
            labels = (rows.cumcount() + 1).astype(str)
        else:
            raise ValueError(
                f"{self.path}: the pictures differ in their points; add a column that names each"
            )
        self.titles = list(labels.unique())
        self.places = labels.map(self.titles.index).to_numpy()
        for index in np.unique(self.owners):
            own = np.full((len(self.titles), 2), np.nan)
            own[self.places[self.owners == index]] = points[self.owners == index]
            self._add(index, own)

    def write(self, path: Path, points: np.ndarray, sizes: np.ndarray) -> None:
        n_rows = len(self.titles) if self.is_long else 1  # of each picture
        rows = self.rows.set_axis(self.owners * n_rows + (self.places if self.is_long else 0))
        rows = rows[~rows.index.duplicated()].reindex(range(len(points) * n_rows))
        rows[self.key] = np.repeat(self.names[: len(points)], n_rows)
        if self.is_long and self.label is not None:
            rows[self.label] = self.titles * len(points)
        rows[self.xs] = points[..., 0].reshape(len(rows), -1)
        rows[self.ys] = points[..., 1].reshape(len(rows), -1)
        rows.columns = [self.table.titles[column] for column in rows]
        write_table(rows, path, "%.12g", self.table.has_header)


class Tps(Landmarks):
    """Its y runs up. The points of curves are carried too, and a negative point is missing."""

    y_up = True

    def _read(self) -> None:
        self.layout: list[str | None] = []  # the lines that count points, with None for each point
        self.notes: dict[int, list[str]] = {}
        text = "\n".join(line.strip() for line in read_text(self.path).splitlines() if line.strip())
        for specimen in re.split(r"(?im)^(?=LM\s*=)", text)[1:]:
            self._read_specimen(specimen.splitlines())

    def _read_specimen(self, lines: list[str]) -> None:
        layout: list[str | None] = []
        notes, rows, values, n_points = [], [], {}, 0
        for line in lines:
            if counted := TPS_COUNT.match(line):
                layout.append(line)
                n_points += int(counted["points"] or 0)
            elif "=" in line:
                notes.append(line)
                key, _, value = line.partition("=")
                values[key.strip().upper()] = value.strip()
            else:
                layout.append(None)
                rows.append(line.split())
        index = self._index(values.get("IMAGE") or values.get("ID") or "")
        self.notes[index] = notes
        if len(rows) != n_points or any(len(row) != 2 for row in rows):
            raise ValueError(
                f"{self.path}: {self.names[index]} lacks the x and y that its LM= counts"
            )
        numbers, words = parsed([cell for row in rows for cell in row])
        if words:
            raise ValueError(f"{self.path}: the coordinate {words[0]!r} is not a number")
        if rows:
            points = numbers.reshape(-1, 2)
            points[(points < 0).all(axis=1)] = np.nan
            self._add(index, points)
            self.layout = layout

    def write(self, path: Path, points: np.ndarray, sizes: np.ndarray) -> None:
        lines = []
        for index, name in enumerate(self.names[: len(points)]):
            rows = (f"{x:.5f} {y:.5f}" for x, y in np.nan_to_num(points[index], nan=-1))
            lines += [line or next(rows) for line in self.layout]
            lines += self.notes.get(index) or [f"IMAGE={name}", f"ID={Path(name).stem}"]
        write_text(path, "\n".join(lines) + "\n")


class Coco(Landmarks):
    """Each picture has one annotation. A point with the visibility 0 is missing."""

    def _read(self) -> None:
        try:
            self.file = json.loads(read_text(self.path))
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
        taken = [entry.get("id") for entry in (*self.images.values(), *self.file["annotations"])]
        ids = [image["id"] for index, image in self.images.items() if index < len(points)]
        annotations = [dict(own) for own in self.file["annotations"] if own["image_id"] in ids]
        numbers = count(1 + max((number for number in taken if isinstance(number, int)), default=0))
        for index, (height, width) in enumerate(sizes.tolist()):
            name = self.names[index]
            new = {"id": next(numbers), "file_name": name, "width": width, "height": height}
            images.append(self.images.get(index, new))
            if index in self.given:
                annotations[annotations.index(self.given[index])] |= self._updated(index, points)
            elif not np.isnan(points[index]).all():
                own = {"id": next(numbers), "image_id": images[-1]["id"], "category_id": category}
                annotations.append(own | _coco_keypoints(points[index]))
        write_text(path, json.dumps(self.file | {"images": images, "annotations": annotations}))

    def _updated(self, index: int, points: np.ndarray) -> dict[str, Any]:
        """Return an annotation's new keypoints. One that has not moved keeps its visibility."""
        keypoints = list(self.given[index]["keypoints"])
        for k, (x, y) in enumerate(points[index].tolist()):
            if [x, y] != self.points[index][k].tolist():
                keypoints[3 * k : 3 * k + 3] = [0, 0, 0] if np.isnan(x) else [x, y, 2]
        return {"keypoints": keypoints, "num_keypoints": sum(v > 0 for v in keypoints[2::3])}


def _point_name(title: str, axis: str) -> str:
    return re.sub(f"^{axis}|{axis}$", "", title.lower())


def _coco_keypoints(points: np.ndarray) -> dict[str, Any]:
    known = points[~np.isnan(points[:, 0])]
    corner, sides = known.min(axis=0), np.ptp(known, axis=0)
    triples = [(0.0, 0.0, 0) if np.isnan(x) else (x, y, 2) for x, y in points.tolist()]
    return {
        "keypoints": [number for triple in triples for number in triple],
        "num_keypoints": len(known),
        "iscrowd": 0,
        "bbox": [*corner, *sides],
        "area": sides.prod(),
    }


def format_of(path: Path) -> type[Landmarks]:
    formats: dict[str, type[Landmarks]] = {".tps": Tps, ".json": Coco}
    return formats.get(path.suffix.lower(), Csv)


def read_landmarks(path: Path, names: list[str]) -> Landmarks:
    return format_of(path)(path, names)


def upside_down(points: np.ndarray, heights: Any) -> np.ndarray:
    """Convert between a y that runs down from the top, and one that runs up from the bottom."""
    return np.stack([points[..., 0], np.expand_dims(heights, -1) - points[..., 1]], axis=-1)
