"""Users' settings, converted to their types or refused by name."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

Count = Annotated[int, Field(gt=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Fraction = Annotated[float, Field(gt=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Device = Literal["auto", "cpu", "gpu"]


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
        except ValidationError as error:
            raise ValueError(_explain(error)) from None


def _explain(error: ValidationError) -> str:
    """A line for each bad setting; the branches of a union share theirs."""
    reasons: dict[tuple[str, str], list[str]] = {}
    for item in error.errors():
        path = [str(part) for part in item["loc"] if not any(c in str(part) for c in "[-")]
        given = "" if isinstance(item["input"], dict) else f" (got {item['input']!r})"
        reason = item["msg"].removeprefix("Value error, ").removeprefix("Input ")
        reasons.setdefault((".".join(path), given), []).append(reason)
    lines = (f"{path}: {', or '.join(why)}{given}" for (path, given), why in reasons.items())
    return "\n".join(line.removeprefix(": ") for line in lines)
