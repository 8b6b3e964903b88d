"""What measuring gives, from landmarks and from masks alike."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from liefit.align import kinds
from liefit.align.measure.procrustes import Shapes

MOST_NAMED = 5


@dataclass(frozen=True)
class Outline:
    """The shapes, and what is needed to draw them."""

    shapes: Shapes
    rows: np.ndarray  # of the pictures that have one
    titles: list[str]  # of the landmarks
    curves: np.ndarray  # the number of each landmark's curve, or 0


@dataclass
class Measured:
    table: pd.DataFrame  # a row a picture, from its `name` on
    lengths: list[str]  # the table's columns that are in real units, and that are tested
    main: list[str]  # those of them whose tests are told
    origins: pd.DataFrame  # each picture's count of `things` in each state
    things: str  # "points" or "masks"
    notes: list[str] = field(default_factory=list)  # what to tell the user
    outline: Outline | None = None


def listed(names: Iterable[str]) -> str:
    return kinds.listed(list(names), MOST_NAMED)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def about_origins(origins: pd.DataFrame, things: str) -> str:
    placed, checked, proposed = origins.sum()
    return (
        f"Of the {things}, people {'drew' if things == 'masks' else 'clicked'} {placed:,} and "
        f"checked {checked:,}, and {proposed:,} are only proposed."
    )
