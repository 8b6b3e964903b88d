"""Learn the continuous transformations that relate unlabelled images, and apply them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from liefit.learner import TransformationLearner
    from liefit.loading import load

__all__ = ["TransformationLearner", "load"]

# Imported on first use, so that the workflow's small jobs do not wait for scikit-learn and Numba.
_HOMES = {"TransformationLearner": "learner", "load": "loading"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'liefit' has no attribute {name!r}")
    return getattr(import_module(f"liefit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
