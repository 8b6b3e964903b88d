"""Learn the continuous transformations that relate unlabelled images, and apply them."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from liefit import moved

if TYPE_CHECKING:
    from liefit.align.aligner import Aligner
    from liefit.align.alignment import Alignment
    from liefit.data.reading import read_dataset, read_images
    from liefit.learner import TransformationLearner
    from liefit.loading import load
    from liefit.report.charts import plot_covariates, plot_stability
    from liefit.report.covariates import covariates
    from liefit.report.plots import plot_embedding, plot_fields, plot_traversals
    from liefit.report.stability import stability
    from liefit.sparse.coder import DoubleSparseCoder
    from liefit.warp.augment import Augment
    from liefit.warp.learner import WarpLearner

# Imported on first use, so that the workflow's small jobs do not wait for scikit-learn and Numba.
_HOMES = {
    "Aligner": "align.aligner",
    "Alignment": "align.alignment",
    "TransformationLearner": "learner",
    "WarpLearner": "warp.learner",
    "Augment": "warp.augment",
    "DoubleSparseCoder": "sparse.coder",
    "load": "loading",
    "read_dataset": "data.reading",
    "read_images": "data.reading",
    "covariates": "report.covariates",
    "stability": "report.stability",
    "plot_covariates": "report.charts",
    "plot_stability": "report.charts",
    "plot_embedding": "report.plots",
    "plot_fields": "report.plots",
    "plot_traversals": "report.plots",
}
__all__ = sorted(_HOMES)
moved.install()


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"liefit.{_HOMES[name]}"), name)
    if name in moved.MOVED:
        return import_module(f"liefit.{name}")
    raise AttributeError(f"module 'liefit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
