"""What scikit-learn asks of each of our transformers, beyond its own work."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from liefit.data.storage import PathLike


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    feature_names_in_: np.ndarray

    @property
    @abstractmethod
    def _n_features_out(self) -> int: ...

    def _note_columns(self, x: Any) -> None:
        self.__dict__.pop("feature_names_in_", None)
        if titles := _titles(x):
            self.feature_names_in_ = np.array(titles, object)

    def _check_columns(self, x: Any) -> None:
        """A table with other columns, or in another order, would give wrong numbers silently."""
        check_is_fitted(self)
        known = list(getattr(self, "feature_names_in_", ()))
        if known and (titles := _titles(x)) and titles != known:
            raise ValueError(
                "The feature names should match those that were passed during fit: "
                f"{known[:10]}, in that order. Got {titles[:10]}"
            )

    def _wrong_size(self, given: tuple[int, ...], expected: tuple[int, ...]) -> ValueError:
        """For items of the shape `given`. Of rows it has the words that scikit-learn's have."""
        message = f"expected items of shape {expected}, got items of shape {given}"
        if len(given) == 1:
            message += (
                f": X has {given[0]} features, but {type(self).__name__} is expecting "
                f"{np.prod(expected)} features as input"
            )
        return ValueError(message)


class Learner(Estimator):
    """An estimator of transformations, all of whose fitted state is one model."""

    model_: Any

    def save(self, path: PathLike) -> None:
        """Write a file for `liefit.load`."""
        self._fitted.save(path)

    @classmethod
    def from_model(cls, model: Any) -> Self:
        learner = cls(**model.settings.model_dump())
        learner.model_ = model
        return learner

    @property
    def shares_(self) -> np.ndarray:
        """Each transformation's share of the explained variation. Near ties are not identified."""
        return self._fitted.shares

    @property
    def recall_(self) -> float:
        """The share of true neighbours that the search found: 1 unless it was approximate."""
        return self._fitted.recall

    @property
    def item_shape_(self) -> tuple[int, ...]:
        return self._fitted.item_shape

    @property
    def n_features_in_(self) -> int:
        return int(np.prod(self.item_shape_))

    @property
    def _n_features_out(self) -> int:
        return len(self.shares_)

    @property
    def _fitted(self) -> Any:
        check_is_fitted(self, "model_")
        return self.model_


def _titles(x: Any) -> list[str]:
    titles = list(getattr(x, "columns", ()))
    return titles if all(isinstance(title, str) for title in titles) else []
