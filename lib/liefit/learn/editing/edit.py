"""One picture moved by a model, at its own size and in its own type of number."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import liefit
from liefit.imaging.sampling import compose, inverse, nearest, pixel_grid, read_at, resample, resize
from liefit.io import pixels, storage
from liefit.io.dataset import Box, Picture, Preparation
from liefit.io.pixels import as_stored
from liefit.learn.strengths import chosen_by, index_of
from liefit.learn.warp.inputs import as_strengths, has_proportions, require_proportions
from liefit.learn.warp.model import WarpModel

LEAST_READ = 0.3  # of an image that is much wider or taller than the model's
UNDO_ROUNDS = 12
UNDO_MOMENTUM = 0.8
UNDO_TOLERANCE = 0.002  # of white: half a level of 255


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
    frame: Box | None = None  # where a training image would lie, in shares of the picture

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

    @abstractmethod
    def move_items(self, items: np.ndarray) -> np.ndarray:
        """Move a batch that is in the model's own form."""

    @abstractmethod
    def move_picture(self, picture: Picture) -> Picture: ...

    def _levels(self, picture: Picture) -> tuple[float, float]:
        """Return the value that is black, and how far white lies above it."""
        how = self.preparation
        if picture.white > 1 or picture.values.dtype == np.uint8:
            return 0, how.white_of(picture)
        low, high = how.value_range or (0, self.fitted.white_of(picture.values))
        return low, high - low


class WarpEdit(ModelEdit):
    def move_items(self, items: np.ndarray) -> np.ndarray:
        images = items.reshape(*items.shape[:3], -1)
        return self._warped(images, self.model.white_of(images), images)[0].reshape(items.shape)

    def move_picture(self, picture: Picture) -> Picture:
        return self._laid_on(picture)._whole(picture)

    def opposite(self) -> "WarpEdit":
        (strengths,) = as_strengths(self.by, self.names, 1)
        return WarpEdit(self.model, dict(enumerate(-strengths)))

    def undone(self, picture: Picture) -> Picture:
        """Find the picture that `by` moves to this one.

        The opposite move is only a first guess: it blurs again, and misses light that was eased.
        """
        back = self.opposite()
        black, white = self._levels(picture)
        given = picture.values.astype(np.result_type(picture.values, np.float32))
        bounds = min(black, given.min()), max(black + white, given.max())
        # Opposite flows cancel on the model's grid, but not to a pixel of a far larger image.
        drift = compose(back._shifts(picture), self._shifts(picture))

        def taken_back(moved: Picture) -> Picture:
            returned = back.move_picture(moved)
            return replace(returned, values=resample(returned.values[None], -drift)[0])

        first = taken_back(replace(picture, values=given))
        best = guess = last = first.values
        least = np.inf
        for _ in range(UNDO_ROUNDS):
            moved = self.move_picture(replace(first, values=guess))
            if (misfit := np.sqrt(np.mean((moved.values - given) ** 2))) < least:
                best, least = guess, misfit
            if least < UNDO_TOLERANCE * white:
                break
            better = (guess + first.values - taken_back(moved).values).clip(*bounds)
            guess, last = (better + UNDO_MOMENTUM * (better - last)).clip(*bounds), better
        alpha = None if first.alpha is None else as_stored(first.alpha, picture)
        return replace(picture, values=as_stored(best, picture), alpha=alpha)

    def coordinates(self, picture: Picture) -> np.ndarray:
        *_, white, seen = self._layers(picture)
        return self._laid_on(picture).model.place(seen, white)[0]

    def move_labels(self, labels: np.ndarray, picture: Picture) -> np.ndarray:
        """Move (H, W, c) labels that lie on `picture`, by the motion alone."""
        return nearest(labels[None], pixel_grid(*labels.shape[:2]) + self._shifts(picture))[0]

    def _shifts(self, picture: Picture) -> np.ndarray:
        """Return the (1, 2, H, W) displacement that the motion of `by` makes."""
        model = self._laid_on(picture).model
        strengths = as_strengths(self.by, self.names, 1)
        size = picture.values.shape[:2]
        if model.aligner:
            return model.sources(self._layers(picture)[-1], strengths) - pixel_grid(*size)
        return model.editor.shifts(strengths, size)

    def _laid_on(self, picture: Picture) -> "WarpEdit":
        size = picture.values.shape[:2]
        if self.frame:
            return replace(self, model=self.model.in_frame.within(self.frame), frame=None)
        if self.model.aligner or has_proportions(size, self.model.item_shape):
            return self
        return replace(self, model=self.model.within(_middle(size, self.model.item_shape)))

    def _layers(self, picture: Picture) -> tuple[np.ndarray, Any, float, float, np.ndarray]:
        """Return the values to move, their opacity, black, white, and what the model sees."""
        how = self.preparation
        black, white = self._levels(picture)
        seen = values = picture.values - np.float32(black) if black else picture.values
        opacity = None
        if picture.alpha is not None:  # colours travel with their opacity, or edges would darken
            opacity = picture.alpha[..., None] / np.float32(picture.white)
            values = values * opacity
            seen = values + how.background * white * (1 - opacity)
        seen = pixels.with_channels(seen, (*how.item_shape, 1)[2])[None]
        return values, opacity, black, white, seen

    def _whole(self, picture: Picture) -> Picture:
        values, opacity, black, white, seen = self._layers(picture)
        (moved,), strengths = self._warped(values[None], white, seen)
        alpha = None
        if picture.alpha is not None:
            planes = opacity[None, ..., 0]
            if self.model.aligner:
                opacity = read_at(planes, self.model.sources(seen, strengths)[0])
            else:
                opacity = self.model.editor.move_alpha(planes, strengths, white, seen)
            opacity = opacity[0].clip(0, 1)
            moved /= np.maximum(opacity, 1e-4)[..., None]
            alpha = as_stored(opacity * picture.white, picture)
        moved += black
        return replace(picture, values=as_stored(moved, picture), alpha=alpha)

    def _warped(
        self, images: np.ndarray, white: float, seen: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the moved images, and the strengths that moved them."""
        if self.by is None:
            strengths = self.model.undoing(seen, white, self.only or None).astype(np.float32)
        else:
            strengths = as_strengths(self.by, self.names, len(images))
        return self.model.move(images, white, strengths, self.look, seen=seen), strengths


class LinearEdit(ModelEdit):
    @property
    def fitted(self) -> Any:
        return self.model.model_

    def move_items(self, items: np.ndarray) -> np.ndarray:
        if self.by is not None:
            return self.model.move(items, as_strengths(self.by, self.names, len(items)))
        undone = np.isin(np.arange(len(self.names)), self.chosen) | (not self.only)
        return self.model.move(items, -self.model.transform(items) * undone)

    def move_picture(self, picture: Picture) -> Picture:
        how = self.preparation
        if len(how.item_shape) == 1:
            raise ValueError("it is an image, and the model is of vectors")
        black, white = self._levels(picture)
        small = (pixels.prepared(picture, how) * how.white_of(picture) - black) / white
        item = pixels.with_channels(small, (*how.item_shape, 1)[2]).clip(0, 1)
        moved = self.move_items(item.reshape(1, *how.item_shape)).reshape(item.shape)
        if self.own_size:
            return _changed(picture, how, (moved - item) * white)
        if not picture.format:  # of an array
            return replace(picture, values=moved)
        return replace(picture, values=as_stored(moved * white + black, picture), alpha=None)


def edit_for(model: Any, by: Mapping[Any, float] | None = None, **options: Any) -> ModelEdit:
    """Return the kind of edit that suits the model. The options are those of `ModelEdit`."""
    kind = WarpEdit if isinstance(model, WarpModel) else LinearEdit
    return kind(model, by, **options)


def open_model(path: Path) -> Any:
    """A warp model comes without its estimator, for which scikit-learn takes seconds to import."""
    arrays, header = storage.read(path)
    if header.get("class") == "WarpLearner":
        try:
            return WarpModel.from_file(arrays, header)
        except (LookupError, TypeError) as error:
            raise ValueError(f"{path} is damaged: {error!r}") from error
    if header.get("class") != "TransformationLearner":
        raise ValueError(f"{path} is not a model of transformations")
    return liefit.load(path)


def _middle(size: tuple[int, ...], item_shape: tuple[int, ...]) -> Box:
    """Return the part of an image that a fit would have read."""
    shares = np.divide(item_shape[:2], size)
    if shares.min() < LEAST_READ * shares.max():
        require_proportions(size, item_shape)
    if not has_proportions(size, item_shape):
        warnings.warn("On images of other proportions, the model lies on the middle.", stacklevel=1)
    down, across = (1 - shares / shares.max()) / 2
    return across, down, 1 - across, 1 - down


def _changed(picture: Picture, how: Preparation, change: np.ndarray) -> Picture:
    """A linear model works at one size, so its (h, w, c) change there is enlarged and added."""
    window = how.window(*picture.values.shape[:2])
    size = picture.values[window].shape[:2]
    box = inverse(_middle(size, how.item_shape))
    moved = picture.values.astype(np.float32)
    for c, plane in enumerate(np.moveaxis(pixels.with_channels(change, moved.shape[2]), 2, 0)):
        moved[(*window, c)] += resize(np.ascontiguousarray(plane), size, box)
    return replace(picture, values=as_stored(moved, picture))
