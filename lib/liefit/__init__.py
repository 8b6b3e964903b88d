"""Learn the continuous transformations that relate unlabelled images, and apply them."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from liefit import moved

if TYPE_CHECKING:
    from liefit.data.reading import read_dataset, read_images
    from liefit.evaluate.covariates import covariates
    from liefit.evaluate.stability import stability
    from liefit.learner import TransformationLearner
    from liefit.plots.findings import plot_covariates, plot_stability
    from liefit.plots.models import plot_embedding, plot_fields, plot_traversals
    from liefit.sparse.coder import DoubleSparseCoder
    from liefit.warp.augment import Augment
    from liefit.warp.learner import WarpLearner

__all__ = [
    "Augment",
    "DoubleSparseCoder",
    "TransformationLearner",
    "WarpLearner",
    "covariates",
    "load",
    "plot_covariates",
    "plot_embedding",
    "plot_fields",
    "plot_stability",
    "plot_traversals",
    "read_dataset",
    "read_images",
    "stability",
]

# Imported on first use, so that the workflow's small jobs do not wait for scikit-learn and Numba.
_HOMES = {
    "TransformationLearner": "learner",
    "WarpLearner": "warp.learner",
    "Augment": "warp.augment",
    "DoubleSparseCoder": "sparse.coder",
    "read_dataset": "data.reading",
    "read_images": "data.reading",
    "covariates": "evaluate.covariates",
    "stability": "evaluate.stability",
    "plot_covariates": "plots.findings",
    "plot_stability": "plots.findings",
    "plot_embedding": "plots.models",
    "plot_fields": "plots.models",
    "plot_traversals": "plots.models",
}
moved.install()


def load(path: str | os.PathLike[str]) -> Any:
    """The estimator that `save` wrote to `path`. No pickle is involved."""
    from liefit.data import storage
    from liefit.learner import TransformationLearner
    from liefit.sparse.coder import DoubleSparseCoder
    from liefit.warp.learner import WarpLearner

    estimators = (TransformationLearner, WarpLearner, DoubleSparseCoder)
    classes: dict[str, Any] = {estimator.__name__: estimator for estimator in estimators}
    arrays, header = storage.read(path)
    try:
        if header["class"] in classes:
            return classes[header["class"]].from_file(arrays, header)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is damaged or is not a model file: {error!r}") from error
    raise ValueError(f"{path} holds a {header['class']}, which this release does not know")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"liefit.{_HOMES[name]}"), name)
    if name in moved.MOVED:
        return import_module(f"liefit.{name}")
    raise AttributeError(f"module 'liefit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
