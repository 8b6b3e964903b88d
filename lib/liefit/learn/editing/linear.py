"""One picture moved by a linear model, which works at one size."""

from dataclasses import replace
from typing import Any

import numpy as np

from liefit.imaging.sampling import inverse, resize
from liefit.io import pixels
from liefit.io.dataset import Picture, Preparation
from liefit.io.pixels import as_stored
from liefit.learn.editing.base import ModelEdit
from liefit.learn.warp.inputs import as_strengths
from liefit.learn.warp.placing import as_it_lies


class LinearEdit(ModelEdit):
    @property
    def fitted(self) -> Any:
        return self.model.model_

    def move_items(self, items: np.ndarray) -> np.ndarray:
        if self.by is not None:
            return self.model.move(items, as_strengths(self.by, self.names, len(items)))
        undone = np.isin(np.arange(len(self.names)), self.chosen) | (not self.only)
        return self.model.move(items, -self.model.transform(items) * undone)

    def move_picture(self, picture: Picture, name: str = "the picture") -> Picture:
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


def _changed(picture: Picture, how: Preparation, change: np.ndarray) -> Picture:
    """A linear model works at one size, so its (h, w, c) change there is enlarged and added."""
    window = how.window(*picture.values.shape[:2])
    size = picture.values[window].shape[:2]
    box = inverse(as_it_lies(size, how.item_shape).box)
    moved = picture.values.astype(np.float32)
    for c, plane in enumerate(np.moveaxis(pixels.with_channels(change, moved.shape[2]), 2, 0)):
        moved[(*window, c)] += resize(np.ascontiguousarray(plane), size, box)
    return replace(picture, values=as_stored(moved, picture))
