"""Users' settings, converted to their types or refused by name."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

import numpy as np
import pydantic
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

Count = Annotated[int, Field(gt=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Fraction = Annotated[float, Field(gt=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(ge=0, le=1)]
Device = Literal["auto", "cpu", "gpu"]


def _ordered(box: tuple[float, ...]) -> tuple[float, ...]:
    if box[0] >= box[2] or box[1] >= box[3]:
        raise ValueError("crop is left, top, right and bottom, as shares of the image")
    return box


def _drawn(state: Any) -> Any:
    """As in scikit-learn, a generator in place of a seed gives a new seed at each fit."""
    if isinstance(state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(state.bytes(4))
    return state


Crop = Annotated[tuple[Share, Share, Share, Share], AfterValidator(_ordered)]
RandomState = Annotated[Seed | None, BeforeValidator(_drawn)]


class Checked(BaseModel):
    """Converts values to their types, and refuses unknown names."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_names(cls, values: Any) -> Any:
        for name in values if isinstance(values, dict) else ():
            if name not in cls.model_fields:
                close = get_close_matches(str(name), cls.model_fields, 1)
                hint = f"did you mean {close[0]!r}?" if close else f"use {list(cls.model_fields)}"
                raise ValueError(f"unknown setting {name!r}; {hint}")
        return values

    @classmethod
    def parse(cls, values: Any) -> Self:
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            raise ValueError(_explain(error)) from None


class ReadingOptions(Checked):
    """The options of `read_dataset` that say what a file leaves open."""

    crop: Crop | None = None
    label_column: str | None = None
    bit_depth: Annotated[int, Field(ge=1, le=16)] | None = None
    pages: Literal["channels", "frames"] | None = None
    sequence: bool = False

    def for_preparation(self) -> dict[str, Any]:
        pages = "frames" if self.sequence else self.pages
        given = {"box": self.crop, "bit_depth": self.bit_depth, "pages": pages}
        return {name: value for name, value in given.items() if value}


def _explain(error: pydantic.ValidationError) -> str:
    """Write a line for each bad setting. The branches of a union share theirs."""
    reasons: dict[tuple[str, str], list[str]] = {}
    for item in error.errors():
        path = [str(part) for part in item["loc"] if not any(c in str(part) for c in "[-")]
        given = "" if isinstance(item["input"], dict) else f" (got {item['input']!r})"
        reason = item["msg"].removeprefix("Value error, ").removeprefix("Input ")
        reasons.setdefault((".".join(path), given), []).append(reason)
    lines = (f"{path}: {', or '.join(why)}{given}" for (path, given), why in reasons.items())
    return "\n".join(line.removeprefix(": ") for line in lines)
