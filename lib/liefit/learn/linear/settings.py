"""The estimator's arguments, checked. The workflow's config checks its fits with the same class."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from liefit.io.checked import Checked, Count, Device, Fraction, Positive, RandomState
from liefit.learn.families import FAMILIES

POLISH_PENALTY = 0.1  # of the convex stage's


class SolverSettings(Checked):
    """The arguments that both learners have."""

    n_transformations: Count = 5
    device: Device = "auto"
    random_state: RandomState = 0
    image_shape: Annotated[tuple[Count, ...], Field(min_length=2, max_length=3)] | None = None
    penalty: Literal["auto"] | Fraction = "auto"
    tol: Fraction | None = None
    max_iter: Count = 500
    max_rank: Count = 64
    search: Literal["auto", "exact", "approximate"] = "auto"
    n_reference: Annotated[int, Field(ge=0)] = 5000
    checkpoint: Annotated[str, BeforeValidator(str)] | None = None
    verbose: bool = False

    @property
    def reading_side(self) -> int | None:
        """The longer side at which to read training images, if not their own."""
        return None


class Settings(SolverSettings):
    """See `TransformationLearner` for what each means."""

    family: str = "auto"
    step: Literal["forward", "midpoint", "exponential"] = "forward"
    loss: Literal["norm", "squared"] = "norm"
    solver: Literal["factored", "adagrad"] = "factored"
    disentangle: Literal["svd", "ica", "bounded"] | None = "svd"
    n_components: Count | None = None
    n_neighbors: Literal["auto"] | Count = "auto"
    polish: bool = True
    n_anchors: Count | None = None
    n_epochs: tuple[Count, Count] = (15, 40)
    step_sizes: tuple[Positive, Positive] = (1.0, 0.3)
    polish_penalty: Fraction = POLISH_PENALTY

    @field_validator("family")
    @classmethod
    def _registered(cls, name: str) -> str:
        if name != "auto" and name not in FAMILIES:
            raise ValueError(f"should be 'auto' or one of {list(FAMILIES)}")
        return name

    @model_validator(mode="after")
    def _compatible(self) -> Self:
        family = FAMILIES.get(self.family)
        if family and self.solver not in family.solvers:
            able = " or ".join(name for name, f in FAMILIES.items() if self.solver in f.solvers)
            raise ValueError(
                f"solver={self.solver!r} solves the {able} family, not {self.family!r}"
            )
        if self.step == "exponential":
            if family and not family.linear:
                raise ValueError(
                    f"step='exponential' needs a matrix; use 'midpoint' with {self.family!r}"
                )
            if self.solver == "adagrad" or not self.polish:
                raise ValueError("step='exponential' needs solver='factored' and its polish")
        return self
