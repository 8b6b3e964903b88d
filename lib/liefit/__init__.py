"""Learn the continuous transformations that relate unlabelled images, and apply them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from liefit.align.aligner import Aligner
    from liefit.align.alignment import Alignment
    from liefit.io.reading import read_dataset, read_images
    from liefit.learn.linear.learner import TransformationLearner
    from liefit.learn.report.charts import plot_covariates, plot_stability
    from liefit.learn.report.covariates import covariates
    from liefit.learn.report.plots import plot_embedding, plot_fields, plot_traversals
    from liefit.learn.report.stability import stability
    from liefit.learn.warp.augment import Augment
    from liefit.learn.warp.learner import WarpLearner
    from liefit.loading import load
    from liefit.sparse.coder import DoubleSparseCoder

# Imported on first use, so that the workflow's small jobs do not wait for scikit-learn and Numba.
_HOMES = {
    "Aligner": "align.aligner",
    "Alignment": "align.alignment",
    "TransformationLearner": "learn.linear.learner",
    "WarpLearner": "learn.warp.learner",
    "Augment": "learn.warp.augment",
    "DoubleSparseCoder": "sparse.coder",
    "load": "loading",
    "read_dataset": "io.reading",
    "read_images": "io.reading",
    "covariates": "learn.report.covariates",
    "stability": "learn.report.stability",
    "plot_covariates": "learn.report.charts",
    "plot_stability": "learn.report.charts",
    "plot_embedding": "learn.report.plots",
    "plot_fields": "learn.report.plots",
    "plot_traversals": "learn.report.plots",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"liefit.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'liefit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
