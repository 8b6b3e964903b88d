"""An estimator, from its file."""

from typing import Any

from liefit.align.aligner import Aligner
from liefit.data import storage
from liefit.learner import TransformationLearner
from liefit.sparse.coder import DoubleSparseCoder
from liefit.warp.learner import WarpLearner

ESTIMATORS: dict[str, Any] = {
    estimator.__name__: estimator
    for estimator in (Aligner, TransformationLearner, WarpLearner, DoubleSparseCoder)
}


def load(path: storage.PathLike) -> Any:
    """The estimator that `save` wrote to `path`. No pickle is involved."""
    arrays, header = storage.read(path)
    try:
        if header["class"] in ESTIMATORS:
            return ESTIMATORS[header["class"]].from_file(arrays, header)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is damaged or is not a model file: {error!r}") from error
    raise ValueError(f"{path} holds a {header['class']}, which this release does not know")
