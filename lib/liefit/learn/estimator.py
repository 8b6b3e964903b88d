"""The base classes of the estimators, which do what scikit-learn asks of a transformer."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from liefit.io.dataset import Dataset, Preparation
from liefit.io.items import Items, as_items, as_numbers, as_pairs
from liefit.io.pickling import PickledAsFile
from liefit.io.reading import read_dataset
from liefit.io.storage import Arrays, Header, PathLike, write
from liefit.learn.solvers.certificate import Certificate

Fitted = TypeVar("Fitted", bound=Any)
FOR_CHECKING = {"n_reference": 0, "checkpoint": None, "verbose": False}


class Estimator(PickledAsFile, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    feature_names_in_: np.ndarray

    @property
    @abstractmethod
    def _n_features_out(self) -> int: ...

    def _note_columns(self, x: Any) -> None:
        self.__dict__.pop("feature_names_in_", None)
        if titles := _titles(x):
            self.feature_names_in_ = np.array(titles, object)

    def _check_columns(self, x: Any) -> None:
        """Refuse a table whose columns differ from the fit's, which would give wrong numbers."""
        check_is_fitted(self)
        known = list(getattr(self, "feature_names_in_", ()))
        if known and (titles := _titles(x)) and titles != known:
            raise ValueError(
                "The feature names should match those that were passed during fit: "
                f"{known[:10]}, in that order. Got {titles[:10]}"
            )

    def _wrong_size(self, given: tuple[int, ...], expected: tuple[int, ...]) -> ValueError:
        """Return the error for items of the wrong shape. For rows it uses scikit-learn's words."""
        message = f"expected items of shape {expected}, got items of shape {given}"
        if len(given) == 1:
            message += f": X has {given[0]} features, but {type(self).__name__} is expecting "
            message += f"{np.prod(expected)} features as input"
        return ValueError(message)


class Learner(Estimator, Generic[Fitted]):
    """An estimator of transformations, all of whose fitted state is one model."""

    model_: Fitted
    device: str
    clean_strength: ClassVar[float]  # the largest strength at which a move is worth showing
    strength_unit: ClassVar[str]
    fixed_margin: ClassVar[float]  # a fit should score this many times what fixed directions do
    leaves_cores_idle: ClassVar[bool] = False  # so that two fits at once end sooner
    _most_drawn: ClassVar[float] = np.inf

    def fit(self, X: ArrayLike | Dataset | PathLike, y: Any = None) -> Self:
        """Learn from (n, d), (n, h, w) or (n, h, w, c) items, a dataset or a path.

        `y` is ignored.
        """
        settings = self._settings()
        if isinstance(X, str | os.PathLike):
            X = read_dataset(X, max_side=settings.reading_side, image_shape=settings.image_shape)
        items = as_items(X, settings.image_shape)
        if isinstance(X, Dataset):
            return self._learn(X, items, X.pairs, settings, X.preparation)
        return self._learn(X, items, None, settings)

    def embed(self, x: ArrayLike, method: str = "graph") -> np.ndarray:
        """Return (n, K) coordinates, from the strengths between neighbours in `x`.

        "graph" is least squares over all edges, in units of strength. "tree" is Algorithm 1.
        """
        if method not in ("graph", "tree"):
            raise ValueError(f"method must be 'graph' or 'tree', got {method!r}")
        return self._embed(x, method)

    def augment(
        self,
        x: ArrayLike,
        strength: float = 1.0,
        random_state: int | np.random.Generator | None = None,
    ) -> np.ndarray:
        """Move each item along the learned transformations, by random normal strengths.

        `strength` is their standard deviation, and a `WarpLearner` cuts them at ±2.5. Without a
        `random_state` they are new at every call.
        """
        learned = ~self._fitted.steered
        n_items = len(x if isinstance(x, list) else as_numbers(x))
        rng = np.random.default_rng(random_state)
        draws = strength * rng.standard_normal((n_items, len(learned)))
        return self._unsearching().move(
            x, draws.clip(-self._most_drawn, self._most_drawn) * learned
        )

    def save(self, path: PathLike) -> None:
        """Write a file for `liefit.load`."""
        write(path, *self.to_file(), compress=True)

    def to_file(self) -> tuple[Arrays, Header]:
        return self._fitted.to_file()

    @classmethod
    def from_model(cls, model: Any) -> Self:
        learner = cls(**model.settings.model_dump())
        learner.model_ = model
        return learner

    @property
    def names_(self) -> list[str]:
        """The name of each transformation. Those of a `WarpLearner` can be assigned."""
        return list(self._fitted.names)

    @names_.setter
    def names_(self, names: Sequence[str]) -> None:
        if len(names) != (count := len(self.shares_)):
            raise ValueError(f"the names must be {count} different words, got {list(names)}")
        self.model_ = self.model_.named(dict(enumerate(names)))

    @property
    def kinds_(self) -> list[str]:
        """The kind of each transformation: "linear", "steered", or a warp's, such as "motion"."""
        return list(self._fitted.kinds)

    @property
    def certificate_(self) -> Certificate | None:
        """How near the convex stage came to its optimum. A warp's has its kinds' widest gap."""
        return self._fitted.certificate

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
    def _fitted(self) -> Fitted:
        check_is_fitted(self, "model_")
        return self.model_

    @property
    def _moving_device(self) -> str:
        return "cpu" if self.device == "cpu" else "auto"  # a GPU's model also works without one

    def _fit_pairs(self, x: ArrayLike, y: ArrayLike) -> Self:
        settings = self._settings()
        return self._learn(x, *as_pairs(x, y, settings.image_shape), settings)

    def _learn(
        self, given: Any, items: Items, pairs: Any, settings: Any, how: Preparation | None = None
    ) -> Self:
        if items.bit_depth:
            how = Preparation(items.shape, bit_depth=items.bit_depth)
        self.model_ = replace(self._fit(items, pairs, settings), preparation=how and asdict(how))
        self._note_columns(given)
        return self

    def _unsearching(self) -> Self:
        """Return the learner for items of its own collection."""
        return self

    def _read(self, x: Any) -> Any:
        return read_dataset(x, like=self) if isinstance(x, str | os.PathLike) else x

    @abstractmethod
    def _checked(self, x: ArrayLike) -> Any: ...

    @abstractmethod
    def move(self, x: ArrayLike, strengths: Any) -> np.ndarray: ...

    @abstractmethod
    def _settings(self) -> Any: ...

    @abstractmethod
    def _fit(self, items: Items, indices: np.ndarray | None, settings: Any) -> Any: ...

    @abstractmethod
    def _embed(self, x: ArrayLike, method: str) -> np.ndarray: ...

    # Reports call the methods below. These defaults suit a model that sees its items as they are.

    def as_framed(self) -> Self:
        """Return the model for items that are framed as its training items, with no search."""
        return self

    def in_frame(self, x: Any) -> tuple[Self, Any]:
        """Return the model and the items with any alignment done, so that they match."""
        return self, self._read(x)

    def batch(self, x: Any) -> np.ndarray:
        """Check the items, and give each one its own axes if it came as a flat row."""
        self._checked(x)
        items = as_numbers(x)
        shape = self.item_shape_
        sides = items.shape[1:3] if items.ndim > 2 and len(shape) > 1 else shape[:2]
        return items.reshape(len(items), *sides, *shape[2:])

    def at_working_size(self, items: np.ndarray) -> np.ndarray:
        return items

    def at_display_size(self, items: np.ndarray, side: int = 0) -> np.ndarray:
        return items

    def scored_rows(self, items: np.ndarray) -> np.ndarray:
        """Return the (n, d) rows that `score` is taken on."""
        return items.reshape(len(items), -1)

    def search_axes(self, rows: np.ndarray) -> np.ndarray | None:
        """Return the axes on which `scored_rows` are compared, or None for all of them."""
        return None

    def places(self, items: np.ndarray) -> np.ndarray:
        """Return the best (n, K) coordinates that the model has for a whole collection."""
        return self.embed(items)

    def for_checking(self) -> Self:
        """Return an unfitted copy that learns the same kinds, and keeps no reference set."""
        return clone(self).set_params(**FOR_CHECKING)


def _titles(x: Any) -> list[str]:
    titles = list(getattr(x, "columns", ()))
    return titles if all(isinstance(title, str) for title in titles) else []
