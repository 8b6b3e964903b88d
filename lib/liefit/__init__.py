"""Learn the continuous transformations that relate unlabelled images, and apply them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from liefit.data.reading import read_dataset, read_images
    from liefit.learner import TransformationLearner
    from liefit.loading import load
    from liefit.sparse.coder import DoubleSparseCoder

__all__ = ["DoubleSparseCoder", "TransformationLearner", "load", "read_dataset", "read_images"]

# Imported on first use, so that the workflow's small jobs do not wait for scikit-learn and Numba.
_HOMES = {
    "TransformationLearner": "learner",
    "load": "loading",
    "DoubleSparseCoder": "sparse.coder",
    "read_dataset": "data.reading",
    "read_images": "data.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'liefit' has no attribute {name!r}")
    return getattr(import_module(f"liefit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
