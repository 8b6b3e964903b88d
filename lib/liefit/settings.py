"""The estimator's arguments, checked. The workflow's config checks its fits with the same class."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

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


class Settings(Checked):
    """See `TransformationLearner` for what each means."""

    n_transformations: Count = 5
    family: Literal["auto", "local", "dense", "sampled", "kernel"] = "auto"
    step: Literal["forward", "midpoint", "exponential"] = "forward"
    loss: Literal["norm", "squared"] = "norm"
    solver: Literal["factored", "adagrad"] = "factored"
    penalty: Literal["auto"] | Fraction = "auto"
    disentangle: Literal["svd", "ica", "bounded"] | None = "svd"
    n_components: Count | None = None
    n_neighbors: Literal["auto"] | Count = "auto"
    image_shape: Annotated[tuple[Count, ...], Field(min_length=2, max_length=3)] | None = None
    device: Device = "auto"
    random_state: Seed | None = 0
    tol: Fraction | None = None
    max_iter: Count = 500
    max_rank: Count = 64
    polish: bool = True
    n_anchors: Count | None = None
    n_epochs: tuple[Count, Count] = (15, 40)
    step_sizes: tuple[Positive, Positive] = (1.0, 0.3)
    search: Literal["auto", "exact", "approximate"] = "auto"
    n_reference: Annotated[int, Field(ge=0)] = 5000
    checkpoint: Annotated[str, BeforeValidator(str)] | None = None
    verbose: bool = False

    @model_validator(mode="after")
    def _compatible(self) -> Self:
        if self.solver == "adagrad" and self.family not in ("auto", "sampled"):
            raise ValueError(f"solver='adagrad' solves the sampled family, not {self.family!r}")
        if self.step == "exponential":
            if self.family == "kernel":
                raise ValueError("step='exponential' needs a matrix; use 'midpoint' with 'kernel'")
            if self.solver == "adagrad" or not self.polish:
                raise ValueError("step='exponential' needs solver='factored' and its polish")
        return self


class CoderSettings(Checked):
    """See `DoubleSparseCoder`."""

    n_atoms: Count
    code_sparsity: Count
    atom_sparsity: Count | None
    method: Literal["refined", "published", "arora", "arora_ht"] = "refined"
    basis: Any = None
    random_state: Seed | None = 0
    image_shape: tuple[Count, ...] | None = None
    noise: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.0
