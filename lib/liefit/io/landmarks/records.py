"""What a landmark file says, in its own coordinates. Each format reads and writes this."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from liefit.io.names import Names

BESIDE_ZERO = 0.001  # pixels, since (0, 0) itself stands for a missing point


@dataclass(frozen=True)
class Choices:
    """What helps to read a file: the pictures that it may name, and what the user says of it."""

    pictures: Names | None = None
    name_column: str | None = None
    point_column: str | None = None
    category: str | None = None


@dataclass
class Record:
    """One picture's entry."""

    name: str
    points: np.ndarray  # (p, 2), with NaN for a missing one
    scale: float = np.nan  # the real length of a unit of x
    size: tuple[int, int] | None = None  # the picture's width and height, as the file states them
    extras: Any = None  # whatever else the format holds of it, which is written back


@dataclass
class Contents:
    titles: list[str]
    records: list[Record]
    curves: tuple[int, ...] = ()
    has_titles: bool = True  # or the points are known by their order alone
    unit: str = ""  # of the coordinates, if the file names one that is not the pixel
    extras: Any = None
    # For writing: each point's place in the file that the extras come from, or None for a new one.
    sources: list[int | None] = field(default_factory=list)

    @classmethod
    def numbered(cls, records: list[Record], path: Path, **more: Any) -> "Contents":
        """Take points that have no names. A record that has none at all is given missing ones."""
        counts = {len(record.points): record.name for record in records if len(record.points)}
        if len(counts) > 1:
            (first, one), (second, other), *_ = counts.items()
            raise ValueError(
                f"{path}: {one} has {first} points, and {other} has {second}; with no names, "
                "nothing tells which are missing"
            )
        count = max(counts, default=0)
        for record in records:
            record.points = record.points if len(record.points) else no_points(count)
        return cls(numbers_to(count), records, has_titles=False, **more)


def no_points(count: int) -> np.ndarray:
    return np.full((count, 2), np.nan)


def numbers_to(count: int) -> list[str]:
    return [str(number + 1) for number in range(count)]


def in_order(titles: Sequence[str]) -> list[int]:
    """Return the places of titles such as 1, 10, 2 or LM1, LM10, LM2, by their numbers."""
    parts = [re.fullmatch(r"(\D*)(\d+)", title) for title in titles]
    numbers = [int(part[2]) for part in parts if part and parts[0] and part[1] == parts[0][1]]
    return np.argsort(numbers if len(numbers) == len(titles) else range(len(titles))).tolist()


def choose_one(kinds: Sequence[str], choices: Choices, path: Path, what: str) -> str:
    """Return the one category or individual whose points are meant."""
    listed = ", ".join(kinds)
    if choices.category is None and len(kinds) > 1:
        raise ValueError(f"{path} has points of several {what}, {listed}; choose with --category")
    if choices.category not in (None, *kinds):
        raise ValueError(f"{path} has no {choices.category!r} among its {what}, {listed}")
    return choices.category or kinds[0]
