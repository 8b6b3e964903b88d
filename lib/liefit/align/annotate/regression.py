"""Kernel ridge regression from a patch's descriptor to what was annotated there.

    minimise over W:  Σ_patches ‖design(patch) · W - target(patch)‖² + RIDGE · ‖W‖²

That is convex, and is solved exactly. The kernel is centred on patches of the whole collection.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import linalg

from liefit.align.describing import Viewer
from liefit.align.frames import turn
from liefit.align.matching import unit_rows, unit_vectors
from liefit.align.windows import Window
from liefit.backend.threads import for_each
from liefit.io import cache

N_AXES = 256
N_CENTRES = 1200
N_SAMPLED = 4000  # patches from which the axes are found
N_SAMPLED_PICTURES = 24
KERNEL_WIDTH = 0.35  # in cosine
RIDGE = 0.3
N_VIEWS = 15  # of the annotated pictures together
LEAST_VIEWS = 3  # of each, until there are so many that they need no jitter
MOST_TEACHERS = 100  # annotated pictures, each of which takes 8 MB
# Standard deviations of a view's jitter.
SHIFT = 0.05  # of the window's side
ZOOM = 0.12
TURN = 0.15  # radians


@dataclass(frozen=True)
class Seen:
    """What a window shows of a picture, as a short unit vector for each patch."""

    window: Window
    rows: np.ndarray


@dataclass(frozen=True)
class Kernel:
    centre: np.ndarray
    axes: np.ndarray
    centres: np.ndarray
    _seen: dict[tuple[int, bytes], Seen] = field(default_factory=dict)  # by picture and window

    @classmethod
    def from_maps(cls, maps: Sequence[np.ndarray]) -> "Kernel":
        rng = np.random.default_rng(0)
        patches = np.concatenate([each.reshape(-1, each.shape[2]) for each in maps])
        sample = patches[rng.permutation(len(patches))[:N_SAMPLED]]
        centre = sample.mean(axis=0, dtype=np.float32)
        rows = unit_vectors(sample, centre)
        axes = cache.cached(
            cache.key_of("axes", N_AXES, rows),
            lambda: linalg.eigh(rows.T @ rows, driver="evd")[1][:, -N_AXES:].copy(),
        )
        return cls(centre, axes, unit_rows(rows[:N_CENTRES] @ axes))

    def look(self, viewer: Viewer, windows: Sequence[tuple[int, Window]], task: str) -> list[Seen]:
        keys = [(index, window.matrix.tobytes()) for index, window in windows]
        new = {key: pair for key, pair in zip(keys, windows, strict=True) if key not in self._seen}
        pairs = list(new.values())
        views = viewer.describe(pairs, task, lambda k, maps: self.seen(pairs[k][1], maps))
        self._seen.update(zip(new, views, strict=True))
        return [self._seen[key] for key in keys]

    def seen(self, window: Window, descriptors: np.ndarray) -> Seen:
        rows = unit_rows(unit_vectors(descriptors, self.centre) @ self.axes)
        return Seen(window, rows.astype(np.float16))

    def design(self, seen: Seen) -> np.ndarray:
        rows = seen.rows.astype(np.float32)
        nearness = np.exp((rows @ self.centres.T - 1) / KERNEL_WIDTH)
        return np.hstack([nearness, rows, np.ones_like(rows[:, :1])])


@dataclass(frozen=True)
class Lesson:
    """What one annotated picture teaches: its part of the normal equations."""

    gram: np.ndarray
    moments: np.ndarray  # a column for each target, which is NaN if the picture lacks it


class Regression:
    def __init__(
        self,
        kernel: Kernel,
        views: Mapping[int, Sequence[Seen]],
        targets: Callable[[int, Window], np.ndarray],
    ) -> None:
        """`targets` gives the (patches, k) values in a window on an annotated picture."""
        self.kernel = kernel

        def lesson(index: int) -> Lesson:
            design = np.concatenate([kernel.design(seen) for seen in views[index]])
            values = np.concatenate([targets(index, seen.window) for seen in views[index]])
            return Lesson(design.T @ design, design.T @ values.astype(np.float32))

        self.lessons = dict(zip(views, for_each(lesson, list(views)), strict=True))
        self.weights = self.solve(list(views))

    def solve(self, teachers: Sequence[int]) -> np.ndarray:
        """Fit each target to those of the `teachers` that have it. With none, it is NaN."""
        lessons = [self.lessons[index] for index in teachers if index in self.lessons]
        has = np.array([~np.isnan(lesson.moments[0]) for lesson in lessons])
        weights = np.full_like(lessons[0].moments, np.nan)
        for pattern in np.unique(has[:, has.any(axis=0)], axis=1).T:
            columns = (pattern == has.T).all(axis=1)
            chosen = [lessons[k] for k in np.flatnonzero(pattern)]
            gram = RIDGE * np.eye(len(weights))
            for lesson in chosen:
                gram += lesson.gram
            moments = sum(lesson.moments[:, columns] for lesson in chosen)
            weights[:, columns] = linalg.cho_solve(linalg.cho_factor(gram), moments)
        return weights

    def predict(self, seen: Seen, weights: np.ndarray | None = None) -> np.ndarray:
        return self.kernel.design(seen) @ (self.weights if weights is None else weights)

    def predict_left_out(self, index: int, seen: Seen, teachers: Sequence[int]) -> np.ndarray:
        """Predict for an annotated picture from the other `teachers` alone."""
        return self.predict(seen, self.solve([other for other in teachers if other != index]))


def first_look(viewer: Viewer, windows: Sequence[Window]) -> tuple[Kernel, list[Seen]]:
    """Look through each picture's window, with a kernel that the first pictures give."""
    pairs = list(enumerate(windows))
    maps = viewer.describe(pairs[:N_SAMPLED_PICTURES], "Looking closely")
    kernel = Kernel.from_maps(maps)
    first = list(map(kernel.seen, windows, maps))
    return kernel, first + kernel.look(viewer, pairs[N_SAMPLED_PICTURES:], "Looking closely")


def training_views(
    viewer: Viewer, kernel: Kernel, annotated: Mapping[int, Seen]
) -> dict[int, list[Seen]]:
    """Return each annotated picture through its window, and through jittered ones."""
    annotated = dict(list(annotated.items())[:MOST_TEACHERS])
    count = max(LEAST_VIEWS, math.ceil(N_VIEWS / len(annotated)))
    if len(annotated) > 2 * N_VIEWS:
        count = 1
    pairs = [
        (index, _jittered(seen.window, number))
        for index, seen in annotated.items()
        for number in range(1, count)
    ]
    views = {index: [seen] for index, seen in annotated.items()}
    for (index, _), seen in zip(pairs, kernel.look(viewer, pairs, "Learning"), strict=True):
        views[index].append(seen)
    return views


def _jittered(window: Window, number: int) -> Window:
    # Seeded by the window, so that a view stays in the cache when more pictures are annotated.
    rng = np.random.default_rng([number, *np.abs(window.centre).astype(int).tolist()])
    linear = window.matrix[:2, :2]
    centre = window.centre + linear @ (rng.normal(0, SHIFT, 2) * window.size)
    change = turn(rng.normal(0, TURN), np.exp(rng.normal(0, ZOOM)))
    return Window.centred(centre, linear @ change, window.size)
