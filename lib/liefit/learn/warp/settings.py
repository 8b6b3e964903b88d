"""The arguments of `WarpLearner`, checked."""

import math
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from liefit.io.checked import Count, Crop
from liefit.learn.linear.settings import SolverSettings

Kind = Literal["motion", "light", "thickness", "blur", "colour"]
MOST_SIDE = 256
APPEARANCE_SIDE = 160  # the most pixels of an appearance, along the crop and its margin
SINGLE_KINDS = ("thickness", "blur")  # their field is a constant, so there is only one of each
MOST_TRANSFORMATIONS = 48  # about as many smooth fields as there are of light
KindCount = Annotated[int, Field(ge=0, le=MOST_TRANSFORMATIONS)]


class WarpSettings(SolverSettings):
    """See `WarpLearner` for what each means."""

    n_neighbors: ClassVar[int] = 5  # in the graph that coordinates are solved over

    n_transformations: Annotated[Count, Field(le=MOST_TRANSFORMATIONS)] = 12
    kinds: Literal["auto"] | dict[Kind, KindCount] = "auto"
    max_side: Annotated[int, Field(ge=4, le=MOST_SIDE)] = 48
    crop: Crop | None = None
    align: bool | Literal["auto"] = False
    n_reference: Annotated[int, Field(ge=0)] = 1000

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.kinds != "auto":
            if not any(self.kinds.values()):
                raise ValueError("kinds must ask for at least one transformation")
            if many := [kind for kind, n in self.kinds.items() if kind in SINGLE_KINDS and n > 1]:
                raise ValueError(f"kinds: there is only one transformation of {many[0]}")
        return self

    @property
    def reading_side(self) -> int:
        """The longer side at which to read images: enough for the fit and for the appearance."""
        left, top, right, bottom = self.crop or (0, 0, 1, 1)
        share = max(right - left, bottom - top)
        return math.ceil(max(self.max_side / share, APPEARANCE_SIDE / min(1, 1.7 * share)))
