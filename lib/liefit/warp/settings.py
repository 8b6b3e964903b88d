"""The arguments of `WarpLearner`, checked."""

import math
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from liefit.data.checked import Checked, Count, Crop, Device, Fraction, RandomState

Kind = Literal["motion", "light", "thickness", "blur"]
MOST_SIDE = 256
LOOK_SIDE = 160  # the most pixels of a look, along the crop and its margin
SINGLE_KINDS = ("thickness", "blur")  # their field is a constant, so there is only one of each
MOST_TRANSFORMATIONS = 48  # about as many smooth fields as there are of light


class WarpSettings(Checked):
    """See `WarpLearner` for what each means."""

    n_neighbors: ClassVar[int] = 5  # in the graph that coordinates are solved over

    n_transformations: Annotated[Count, Field(le=MOST_TRANSFORMATIONS)] = 12
    kinds: Literal["auto"] | dict[Kind, Annotated[int, Field(ge=0, le=MOST_TRANSFORMATIONS)]] = (
        "auto"
    )
    max_side: Annotated[int, Field(ge=4, le=MOST_SIDE)] = 48
    crop: Crop | None = None
    device: Device = "auto"
    random_state: RandomState = 0
    image_shape: Annotated[tuple[Count, ...], Field(min_length=2, max_length=3)] | None = None
    penalty: Literal["auto"] | Fraction = "auto"
    tol: Fraction | None = None
    max_iter: Count = 500
    max_rank: Count = 64
    search: Literal["auto", "exact", "approximate"] = "auto"
    n_reference: Annotated[int, Field(ge=0)] = 1000
    checkpoint: Annotated[str, BeforeValidator(str)] | None = None
    verbose: bool = False

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.kinds != "auto":
            if not any(self.kinds.values()):
                raise ValueError("kinds must ask for at least one transformation")
            if many := [kind for kind, n in self.kinds.items() if kind in SINGLE_KINDS and n > 1]:
                raise ValueError(f"kinds: there is only one transformation of {many[0]}")
        return self


def reading_side(settings: WarpSettings) -> int:
    """The longer side at which to read training images: enough for the fit and the looks."""
    left, top, right, bottom = settings.crop or (0, 0, 1, 1)
    share = max(right - left, bottom - top)
    return math.ceil(max(settings.max_side / share, LOOK_SIDE / min(1, 1.7 * share)))
