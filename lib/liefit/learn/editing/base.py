"""What an edit by either kind of model has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from liefit.io.dataset import Picture, Preparation
from liefit.learn.strengths import chosen_by, index_of


@dataclass(frozen=True)
class ModelEdit(ABC):
    """A move by the strengths `by`. Without them, it goes to the average of every transformation,
    or of those in `only`.
    """

    model: Any  # a WarpModel, or a TransformationLearner
    by: Mapping[Any, float] | None = None
    only: Sequence[str] | None = None
    look: bool | None = None
    own_size: bool = True  # if not, a linear model gives its items as they were prepared for it

    @property
    def fitted(self) -> Any:
        return self.model

    @property
    def names(self) -> list[str]:
        return self.fitted.names

    @property
    def preparation(self) -> Preparation:
        return Preparation.kept(self.fitted.item_shape, self.fitted.preparation)

    @property
    def chosen(self) -> list[int]:
        """The indices of the transformations that were named. An unknown name is an error."""
        if self.by:
            return [index_of(key, self.names) for key in self.by]
        return np.flatnonzero(chosen_by(self.only or (), self.names, self.fitted.kinds)).tolist()

    def move_items(self, items: np.ndarray) -> np.ndarray:
        """Move a batch that is in the model's own form, as vectors are."""
        raise ValueError("these are vectors, and the model is of images")

    @abstractmethod
    def move_picture(self, picture: Picture, name: str = "the picture") -> Picture:
        """Return the moved picture, or that very one if it is to be left as it is."""

    def _levels(self, picture: Picture) -> tuple[float, float]:
        """Return the value that is black, and how far white lies above it."""
        how = self.preparation
        if picture.white > 1 or picture.values.dtype == np.uint8:
            return 0, how.white_of(picture)
        low, high = how.value_range or (0, self.fitted.white_of(picture.values))
        return low, high - low
