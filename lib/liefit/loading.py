"""Open a saved model as the class that its file names."""

from typing import Any

from liefit import storage
from liefit.learner import TransformationLearner
from liefit.model import Model
from liefit.sparse.coder import DoubleSparseCoder


def load(path: storage.PathLike) -> Any:
    """The estimator that `save` wrote to `path`. No pickle is involved."""
    arrays, header = storage.read(path)
    try:
        if header["class"] == "TransformationLearner":
            return TransformationLearner.from_model(Model.from_file(arrays, header))
        if header["class"] == "DoubleSparseCoder":
            return DoubleSparseCoder.from_file(arrays, header)
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged or is not a model file: it lacks {error}") from error
    raise ValueError(f"{path} holds a {header['class']}, which this release does not know")
