"""The landmarks that the page edits."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from liefit.align.annotate import shapes
from liefit.align.annotate.checking import Proposals
from liefit.align.annotate.memory import Memory
from liefit.align.annotate.proposing import propose_points
from liefit.align.images import Images
from liefit.align.label.curves import curve_columns, evenly_spaced
from liefit.align.label.document import Document, Teachers
from liefit.align.label.point_changes import CHANGES, SAME_PLACE, SETTLED
from liefit.align.label.point_file import PointFile
from liefit.align.settings import AlignerSettings
from liefit.align.similarity import box_side
from liefit.io.annotations import CHECKED, CLICKED, MISSING, PROPOSED, Annotations
from liefit.io.collection import Collection


class PointDocument(Document):
    """`data` has a row for each picture, and then the file's records of other pictures."""

    kind = "points"

    def __init__(
        self, path: Path, pictures: Collection, start: Path | None = None, **options: Any
    ) -> None:
        super().__init__(path, pictures)
        self.file = PointFile(path, pictures, options)
        self.data = self.file.opened(start)
        self.notices = self.file.notices
        self._rows = slice(len(pictures))
        self._taught_titles: list[str] = []

    def refresh(self) -> bool:
        with self.lock:
            if not self.file.is_changed():
                return False
            if not self.path.exists():
                self.file.write(self.data)
                return False
            ours, our_contents = self.data, self.file.contents
            try:
                self.data = self.file.read()
            except ValueError as error:
                copy = self.file.keep_copy(our_contents, "earlier")
                raise ValueError(
                    f"another program changed {self.path.name}, and nothing can be saved until you "
                    f"mend or delete it. Your points are in {copy.name}. The fault: {error}"
                ) from error
            self.revision += 1
            self.notices = [f"Another program changed {self.path.name}, and this is its version."]
            if _loses_points(ours, self.data):
                copy = self.file.keep_copy(our_contents, "earlier")
                self.notices[0] += f" Points that you had set differ; {copy.name} has them."
            return True

    def described(self) -> dict[str, Any]:
        data, rows = self.data, self._rows
        settled = np.isin(data.states[rows], SETTLED)
        proposed = (data.states[rows] == PROPOSED) & np.isfinite(data.errors[rows])
        summary: dict[str, Any] = {
            "pictures": int(settled.all(axis=1).sum()) if data.titles else 0,
            "points": int(settled.sum()),
        }
        if proposed.any():
            summary["miss"] = self._shares()[proposed].mean()
            summary["pixels"] = data.errors[rows][proposed].mean()
        parts = (*np.moveaxis(data.points, 2, 0), data.errors)
        xs, ys, errors = (_listed(part[rows].round(2)) for part in parts)
        keys = ("x", "y", "error", "state", "check")
        columns = (xs, ys, errors, data.states[rows].tolist(), data.to_check[rows].tolist())
        cells = [
            [dict(zip(keys, cell, strict=True)) for cell in zip(*picture, strict=True)]
            for picture in zip(*columns, strict=True)
        ]
        return {
            "titles": data.titles,
            "curves": data.curves,
            "cells": cells,
            "scales": _listed(data.scales[rows]),
            "queue": self.queue(),
            "examples": self._best_annotated(),
            "summary": summary,
        }

    def queue(self) -> list[int]:
        """Return the pictures that are not done, with the likeliest to be wrong first."""
        states = self.data.states[self._rows]
        if not states.size:
            return []
        shares = np.where(states == PROPOSED, np.nan_to_num(self._shares()), states == MISSING)
        order = np.argsort(-shares.mean(axis=1), kind="stable")
        return order[~np.isin(states[order], SETTLED).all(axis=1)].tolist()

    def change(self, changes: Any) -> None:
        with self.lock:
            self.refresh()
            data = self.data.copy()
            for change in CHANGES.validate_python(changes):
                if getattr(change, "picture", 0) >= len(self.pictures):
                    raise ValueError("there is no such picture")
                data = change.made_to(data)
            self._save(data)

    def lacking(self) -> np.ndarray:
        return self.data.states == MISSING

    def teachers(self) -> Teachers:
        with self.lock:
            self.refresh()
            data = self.data
            self._taught_titles = data.titles
            if not self.queue():
                return {}
            points = np.where(np.isin(data.states, SETTLED)[..., None], data.points, np.nan)
            return {index: points[index] for index in self._best_annotated()}

    def propose(
        self,
        images: Images,
        teachers: Teachers,
        settings: AlignerSettings,
        memory: Memory,
        is_outdated: Callable[[], bool],
    ) -> None:
        titles, names = self._taught_titles, self.pictures.names
        teachers = {index: points.copy() for index, points in teachers.items()}
        warnings = []
        for index, j, k in list(shapes.swaps(teachers)):
            if index != next(iter(teachers)) or len(teachers) > 2:  # of two, the first is believed
                teachers[index][[j, k]] = np.nan
                warnings.append(
                    f"The landmarks {titles[j]} and {titles[k]} seem to be swapped in "
                    f"{names[index]}, so nothing is learned from those two."
                )
        proposals = propose_points(images, teachers, settings, None, titles, memory)
        if proposals.failure:
            warnings.append(
                f"These proposals are poor: {proposals.failure}. Set more pictures right by hand."
            )
        with self.lock:
            self.refresh()
            self._save(self._with_proposals(proposals, titles))
            self.warnings = warnings

    def _with_proposals(self, proposals: Proposals, titles: list[str]) -> Annotations:
        data, rows = self.data.copy(), self._rows
        to_check = proposals.to_check
        for old, title in enumerate(titles):
            if title in data.titles:  # as it may not be by now
                free = ~np.isin(data.states[rows, data.titles.index(title)], SETTLED)
                cells = (np.flatnonzero(free), data.titles.index(title))
                data.points[cells] = proposals.points[free, old]
                data.errors[cells] = proposals.errors[free, old]
                data.to_check[cells] = to_check[free, old]
                data.states[cells] = np.where(np.isnan(data.errors[cells]), MISSING, PROPOSED)
        for columns in curve_columns(len(data.titles), data.curves):
            for row in np.flatnonzero((data.states[rows, columns] == PROPOSED).all(axis=1)):
                spaced = evenly_spaced(data.points[row, columns])
                data.points[row, columns] = spaced.clip(0, self.sizes[row, ::-1] - 1)
        return data

    def _save(self, data: Annotations) -> None:
        self.file.write(data)
        self.data = data
        self.revision += 1

    def _best_annotated(self) -> list[int]:
        """Return the pictures on which a person has set points, with the fullest first."""
        states = self.data.states[self._rows]
        counts = np.isin(states, (CLICKED, CHECKED)).sum(axis=1)
        order = np.lexsort((-np.sum(states == CLICKED, axis=1), -counts))
        return order[counts[order] > 0].tolist()

    def _shares(self) -> np.ndarray:
        """Return each point's estimated error, over the length of the thing in its picture."""
        sides = np.nan_to_num(box_side(self.data.points[self._rows]))
        usual = np.median(sides[sides > 0]) if sides.any() else self.sizes.max()
        return self.data.errors[self._rows] / np.maximum(sides, usual / 2)[:, None]


def _listed(values: np.ndarray) -> list[Any]:
    """JSON has no NaN."""
    listed = values.astype(object)
    listed[np.isnan(values)] = None
    return listed.tolist()


def _loses_points(ours: Annotations, theirs: Annotations) -> bool:
    """Tell whether any point that a person set in `ours` is gone or moved in `theirs`."""
    kept = np.isin(ours.states, (CLICKED, CHECKED))
    if ours.points.shape != theirs.points.shape:
        return bool(kept.any())
    return not np.allclose(ours.points[kept], theirs.points[kept], 0, SAME_PLACE)
