"""A collection's landmarks and what is known of each, apart from any file's format."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

CLICKED = "clicked"  # a person placed it
CHECKED = "checked"  # liefit proposed it, and a person accepted it
PROPOSED = "proposed"
MISSING = "missing"  # nobody has placed it yet
ABSENT = "absent"  # a person said that this picture has no such point


@dataclass
class Annotations:
    """Points are (x, y) on the upright picture, and the centre of its first pixel is (0, 0)."""

    names: list[str]  # of the n pictures
    titles: list[str]  # of the p points; each differs from the others
    curves: tuple[int, ...]  # how many points each curve has; they are the last columns, in order
    points: np.ndarray  # (n, p, 2), with NaN where there is none
    states: np.ndarray  # (n, p) of the strings above
    errors: np.ndarray  # (n, p) estimated errors in pixels, or NaN
    to_check: np.ndarray  # (n, p) of booleans
    scales: np.ndarray  # (n,) millimetres a pixel, or NaN
    aspects: np.ndarray  # (n,) a pixel's height over its width
    earliest: list[int] = field(default_factory=list)  # rows, in the order that people annotated
    layout: Any = None  # what is needed to write a file back the way it came

    PARTS: ClassVar = ("points", "states", "errors", "to_check", "scales", "aspects")

    @classmethod
    def empty(cls, names: Sequence[str], titles: Sequence[str] = ()) -> "Annotations":
        shape = (len(names), len(titles))
        return cls(
            list(names),
            list(titles),
            curves=(),
            points=np.full((*shape, 2), np.nan),
            states=np.full(shape, MISSING, object),
            errors=np.full(shape, np.nan),
            to_check=np.zeros(shape, bool),
            scales=np.full(len(names), np.nan),
            aspects=np.ones(len(names)),
        )

    def copy(self) -> "Annotations":
        return replace(self, **{part: getattr(self, part).copy() for part in self.PARTS})

    def head(self, count: int) -> "Annotations":
        parts = {part: getattr(self, part)[:count] for part in self.PARTS}
        earliest = [row for row in self.earliest if row < count]
        return replace(self, names=self.names[:count], earliest=earliest, **parts)

    @property
    def curve_numbers(self) -> np.ndarray:
        """The number of each point's curve, or 0 for a landmark."""
        counts = [len(self.titles) - sum(self.curves), *self.curves]
        return np.repeat(range(len(counts)), counts)

    @property
    def by_person(self) -> np.ndarray:
        """(n, p): the points that a person placed or accepted."""
        return (self.states == CLICKED) | (self.states == CHECKED)
