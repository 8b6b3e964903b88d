"""One picture moved by a model, at its own size and in its own type of number."""

import logging
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import liefit
from liefit.imaging.sampling import compose, nearest, pixel_grid, resample
from liefit.imaging.weights import MODEL
from liefit.io import pixels, storage
from liefit.io.dataset import Picture
from liefit.io.pixels import as_stored
from liefit.learn.editing.base import ModelEdit
from liefit.learn.editing.linear import LinearEdit
from liefit.learn.warp.inputs import as_strengths
from liefit.learn.warp.laid import Laid
from liefit.learn.warp.model import WarpModel
from liefit.learn.warp.placing import Placer, as_it_lies, not_found
from liefit.learn.warp.spots import Spot

INVERSE_ROUNDS = 6
UNDO_ROUNDS = 12
UNDO_MOMENTUM = 0.8
UNDO_TOLERANCE = 0.002  # of white: half a level of 255
MEASURED = "DICOM, signed and float pictures may be measurements, so they are only moved."
log = logging.getLogger("liefit")


@dataclass(frozen=True)
class WarpEdit(ModelEdit):
    spot: Spot | None = None  # where the model lies. Without one, that is found in each picture
    place: bool = True
    weights: str = MODEL
    relight: bool | None = None
    stretch: bool = False  # as in `Laid`

    def move_picture(self, picture: Picture, name: str = "the picture") -> Picture:
        if not (edit := self.located(picture, name)):
            return picture
        if self.by is None:
            edit = edit.normalising(picture, name)[0]
        return edit._moved(picture)

    def located(self, picture: Picture, name: str) -> "WarpEdit | None":
        """Return the edit with its spot on this picture. If there is none, say so."""
        if self.spot:
            return self
        *_, white, seen = self._layers(picture)
        (spot,) = self._placer.spots(seen, white)
        if spot is None:
            log.warning("%s", not_found([name], "it is copied unchanged"))
        return replace(self, spot=spot) if spot else None

    def normalising(self, picture: Picture, name: str) -> tuple["WarpEdit", np.ndarray]:
        """Return the move that brings a located picture to the average, and its coordinates."""
        *_, white, seen = self._layers(picture)
        is_measured = picture.format == "DICOM" or picture.values.dtype.kind in "if"
        relight = False if is_measured and self.relight is None else self.relight
        laid = self._laid(picture)
        (places,), (strengths,), (kept,) = laid.normalising(seen, white, self.only or None, relight)
        if kept and self.relight is None:
            told = MEASURED if is_measured else f"{name} fits the model poorly, so it is not relit."
            warnings.warn(f"{told} --relight changes the light too.", stacklevel=1)
        return replace(self, by=dict(enumerate(strengths)), stretch=True), places

    def opposite(self) -> "WarpEdit":
        return replace(self, by=dict(enumerate(-self.strengths[0])), stretch=False)

    def undone(self, picture: Picture) -> Picture:
        """Find the picture that `by` moves to this one.

        The opposite move is only a first guess: it blurs again, and misses light that was eased.
        """
        back = self.opposite()
        black, white = self._levels(picture)
        given = picture.values.astype(np.result_type(picture.values, np.float32))
        bounds = min(black, given.min()), max(black + white, given.max())
        # Opposite flows cancel on the model's grid, but not to a pixel of a far larger image.
        steady = _inverse(compose(back._shifts(picture), self._shifts(picture)))

        def taken_back(moved: Picture) -> Picture:
            returned = back._moved(moved)
            return replace(returned, values=resample(returned.values[None], steady)[0])

        first = taken_back(replace(picture, values=given))
        best = guess = last = first.values
        least = np.inf
        for _ in range(UNDO_ROUNDS):
            moved = self._moved(replace(first, values=guess))
            if (misfit := np.sqrt(np.mean((moved.values - given) ** 2))) < least:
                best, least = guess, misfit
            if least < UNDO_TOLERANCE * white:
                break
            better = (guess + first.values - taken_back(moved).values).clip(*bounds)
            guess, last = (better + UNDO_MOMENTUM * (better - last)).clip(*bounds), better
        alpha = None if first.alpha is None else as_stored(first.alpha, picture)
        return replace(picture, values=as_stored(best, picture), alpha=alpha)

    def move_labels(self, labels: np.ndarray, picture: Picture) -> np.ndarray:
        """Move (H, W, c) labels that lie on `picture`, by the motion alone."""
        return _read_labels(labels, self._shifts(picture))

    def labels_undone(self, labels: np.ndarray, picture: Picture) -> np.ndarray:
        back = self.opposite()._shifts(picture)
        return _read_labels(labels, compose(_inverse(compose(back, self._shifts(picture))), back))

    @cached_property
    def _placer(self) -> Placer:
        return Placer(self.model, self.place, self.weights)

    @property
    def strengths(self) -> np.ndarray:
        return as_strengths(self.by, self.names, 1)

    def _laid(self, picture: Picture) -> Laid:
        spot = self.spot or as_it_lies(picture.values.shape[:2], self.model.item_shape)
        return Laid(self.model, spot, self.stretch)

    def _shifts(self, picture: Picture) -> np.ndarray:
        """Return the (1, 2, H, W) displacement that the motion of `by` makes."""
        return self._laid(picture).shifts(self.strengths, picture.values.shape[:2])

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

    def _moved(self, picture: Picture) -> Picture:
        values, opacity, black, white, seen = self._layers(picture)
        laid, strengths = self._laid(picture), self.strengths
        judged = None if opacity is None and seen.shape[1:] == values.shape else seen
        (moved,) = laid.move(values[None], white, strengths, self.look, seen=judged)
        alpha = None
        if picture.alpha is not None:
            opacity = laid.move_alpha(opacity[None, ..., 0], strengths, white, seen)
            opacity = opacity[0].clip(0, 1)
            moved /= np.maximum(opacity, 1e-4)[..., None]
            alpha = as_stored(opacity * picture.white, picture)
        moved += black
        return replace(picture, values=as_stored(moved, picture), alpha=alpha)


def edit_for(model: Any, by: Mapping[Any, float] | None = None, **options: Any) -> ModelEdit:
    """Return the kind of edit that suits the model, with the options of that kind."""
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


def _inverse(displacement: np.ndarray) -> np.ndarray:
    """Return the displacement that undoes a small or gentle one."""
    undoing = -displacement
    for _ in range(INVERSE_ROUNDS):
        undoing = undoing - compose(undoing, displacement)
    return undoing


def _read_labels(labels: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    return nearest(labels[None], pixel_grid(*labels.shape[:2]) + shifts)[0]
