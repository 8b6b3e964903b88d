"""Masks of any type and colours as small numbers, with the background at 0, and back again."""

from collections.abc import Mapping
from colorsys import hsv_to_rgb
from dataclasses import dataclass

import numpy as np

from liefit.io.dataset import border_of

MOST_LABELS = 64
# Okabe and Ito's colours, which nearly everyone can tell apart, and then hues by the golden angle.
FIRST_COLOURS = [(0, 0, 0), (230, 159, 0), (86, 180, 233), (0, 158, 115), (240, 228, 66)]
FIRST_COLOURS += [(204, 121, 167), (213, 94, 0), (0, 114, 178)]
LATER_COLOURS = [hsv_to_rgb(0.381966 * k % 1, 0.9 - 0.2 * (k % 3), 255) for k in range(248)]
COLOURS = np.array(FIRST_COLOURS + LATER_COLOURS).astype(np.uint8)  # by a label's number


@dataclass(frozen=True)
class Palette:
    values: np.ndarray  # (labels[, c]): what each number stands for, in the masks' own type

    def __len__(self) -> int:
        return len(self.values)

    def painted(self, numbers: np.ndarray) -> np.ndarray:
        return self.values[numbers]


def numbered(masks: Mapping[int, np.ndarray]) -> tuple[Palette, dict[int, np.ndarray]]:
    """Return the masks' palette, and each as numbers. The background is what lines the borders."""
    if len({mask.shape[2:] for mask in masks.values()}) > 1:
        raise ValueError("the masks must all have the same channels")
    values = np.unique(np.concatenate([_distinct(mask) for mask in masks.values()]), axis=0)
    if len(values) > MOST_LABELS:
        raise ValueError(
            f"the masks hold {len(values)} different values, and {MOST_LABELS} labels is the "
            "limit; draw them without smoothed edges"
        )
    if len(values) < 2:
        raise ValueError("the masks are blank, so they do not say what to look for")
    borders = np.concatenate([border_of(mask) for mask in masks.values()])
    counts = [np.sum(_equal(borders[None], value)) for value in values]
    values = np.roll(values, -np.argmax(counts), axis=0)
    numbers = {index: np.zeros(mask.shape[:2], np.uint8) for index, mask in masks.items()}
    for index, mask in masks.items():
        for number, value in enumerate(values):
            numbers[index][_equal(mask, value)] = number
    first, *others = [set(np.unique(own)) - {0} for own in numbers.values() if own.any()]
    if any(first.isdisjoint(labels) for labels in others):
        raise ValueError(
            "two of the masks have no label in common; give each region the same value or colour "
            "in all of them"
        )
    return Palette(values), numbers


def _distinct(mask: np.ndarray) -> np.ndarray:
    """Only pixels that differ from the one before are sorted, which is far quicker."""
    pixels = mask.reshape(-1, *mask.shape[2:])
    changes = (pixels[1:] != pixels[:-1]).reshape(len(pixels) - 1, -1).any(axis=1)
    return np.unique(pixels[np.r_[True, changes]], axis=0)


def _equal(mask: np.ndarray, value: np.ndarray) -> np.ndarray:
    return np.asarray(np.atleast_3d(mask == value).all(axis=2))


def dice(first: np.ndarray, second: np.ndarray) -> float:
    """Return twice the foreground on whose labels two masks agree, over both their foregrounds."""
    areas = np.count_nonzero(first) + np.count_nonzero(second)
    return 2 * np.count_nonzero(first[first == second]) / areas if areas else 1.0
