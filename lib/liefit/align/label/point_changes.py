"""The changes that the page makes to landmarks. Each names what it replaces."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, StringConstraints, TypeAdapter

from liefit.align.label.document import Conflict
from liefit.io.annotations import ABSENT, CHECKED, CLICKED, MISSING, PROPOSED, Annotations

SETTLED = (CLICKED, CHECKED, ABSENT)  # by a person
SAME_PLACE = 0.011  # pixels, since the page has two decimals
Title = Annotated[str, StringConstraints(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]*$")]
Scale = Annotated[FiniteFloat, Field(gt=0)] | None


class Cell(BaseModel):
    """One landmark of one picture."""

    state: Literal["clicked", "checked", "proposed", "missing", "absent"]
    x: FiniteFloat | None = None
    y: FiniteFloat | None = None
    error: FiniteFloat | None = None
    check: bool = False

    @property
    def place(self) -> np.ndarray:
        is_placed = self.state not in (MISSING, ABSENT)
        return np.array([self.x, self.y] if is_placed else [None, None], float)


class PointChange(BaseModel):
    kind: Literal["point"]
    picture: NonNegativeInt
    title: str
    before: Cell
    after: Cell

    def made_to(self, data: Annotations) -> Annotations:
        what = f"The landmark {self.title} of {data.names[self.picture]}"
        if self.title not in data.titles:
            raise Conflict(what)
        cell = (self.picture, data.titles.index(self.title))
        # Proposals come and go, so only what a person set must be as the page knew it.
        if data.states[cell] in SETTLED or self.before.state in SETTLED:
            unmoved = np.allclose(data.points[cell], self.before.place, 0, SAME_PLACE, True)
            if data.states[cell] != self.before.state or not unmoved:
                raise Conflict(what)
        if self.after.state not in (MISSING, ABSENT) and np.isnan(self.after.place).any():
            raise ValueError(f"{what} needs an x and a y")
        data.points[cell] = self.after.place
        data.states[cell] = self.after.state
        error = self.after.error if self.after.state == PROPOSED else None
        data.errors[cell] = np.nan if error is None else error
        data.to_check[cell] = self.after.check and self.after.state not in SETTLED
        return data


class Scheme(BaseModel):
    titles: list[Title]
    curves: list[Annotated[int, Field(ge=1)]]  # how many of the last titles each curve has


class SchemeChange(BaseModel):
    """Adds or removes landmarks. A person's points must be taken away before their landmark is."""

    kind: Literal["scheme"]
    before: Scheme
    after: Scheme

    def made_to(self, data: Annotations) -> Annotations:
        titles = self.after.titles
        removed = [title not in titles for title in data.titles]
        is_current = (self.before.titles, self.before.curves) == (data.titles, list(data.curves))
        if not is_current:
            raise Conflict("The list of landmarks")
        for row in np.flatnonzero(np.isin(data.states[:, removed], SETTLED).any(axis=1)):
            raise ValueError(f"that landmark cannot be removed, since {data.names[row]} has it")
        if sum(self.after.curves) > len(titles):
            raise ValueError("the curves have more points than there are landmarks")
        _require_distinct(titles)
        new = Annotations.empty(data.names, titles)
        of_points = ("points", "states", "errors", "to_check")
        for column, title in enumerate(titles):
            if title in data.titles:
                old = data.titles.index(title)
                for part in of_points:
                    getattr(new, part)[:, column] = getattr(data, part)[:, old]
        parts = {part: getattr(new, part) for part in of_points}
        return replace(data, titles=titles, curves=tuple(self.after.curves), **parts)


class TitleChange(BaseModel):
    kind: Literal["title"]
    before: str
    after: Title

    def made_to(self, data: Annotations) -> Annotations:
        if self.before not in data.titles:
            raise Conflict(f"The landmark {self.before}")
        titles = [self.after if title == self.before else title for title in data.titles]
        _require_distinct(titles)
        return replace(data, titles=titles)


class ScaleChange(BaseModel):
    kind: Literal["scale"]
    picture: NonNegativeInt
    before: Scale
    after: Scale

    def made_to(self, data: Annotations) -> Annotations:
        if not np.isclose(data.scales[self.picture], self.before or np.nan, 1e-5, 0, True):
            raise Conflict(f"The scale of {data.names[self.picture]}")
        data.scales[self.picture] = self.after or np.nan
        return data


Change = PointChange | SchemeChange | TitleChange | ScaleChange
CHANGES = TypeAdapter(list[Annotated[Change, Field(discriminator="kind")]])


def _require_distinct(titles: list[str]) -> None:
    if len({title.strip().casefold() for title in titles}) < len(titles):
        raise ValueError("two landmarks cannot have the same name")
