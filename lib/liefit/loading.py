"""An estimator, from its file."""

from typing import Any

import liefit
from liefit.io import storage

ESTIMATORS = ("Aligner", "TransformationLearner", "WarpLearner", "DoubleSparseCoder")


def load(path: storage.PathLike) -> Any:
    """Return the estimator that `save` wrote to `path`. No pickle is involved."""
    arrays, header = storage.read(path)
    try:
        if header["class"] in ESTIMATORS:
            # By name, so that opening an aligner imports no learner.
            return getattr(liefit, header["class"]).from_file(arrays, header)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is damaged or is not a model file: {error!r}") from error
    raise ValueError(f"{path} holds a {header['class']}, which this release does not know")
