"""Random variations of one image at a time, for a training loop."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from liefit.warp.editor import CLEAN
from liefit.warp.forms import Form
from liefit.warp.inputs import as_strengths
from liefit.warp.learner import WarpLearner

_forks = 0


def _count_fork() -> None:
    global _forks
    _forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_count_fork)


class Augment:
    """Moves an image, with its masks and keypoints, by random strengths. It runs on the CPU.

    `augment(image)` takes a PIL image, an array or a tensor of any size, with channels first or
    last, and returns the same type, layout, dtype and size. `augment(image, mask)` returns a tuple,
    and `augment(image=…, mask=…, keypoints=…)` a dict. Keypoints are (x, y) pixels.

    Args:
        model: A fitted `WarpLearner`. Only its fields are kept.
        strength: The deviation of the normal draws, which never pass ±2.5. One number serves every
            learned transformation; or give one each, or {name: deviation}, which leaves out others.
        p: The chance that an image is changed.
        random_state: A seed. Every worker of every epoch still has draws of its own.
    """

    # What albumentations' `Compose` asks of a transform.
    available_keys = frozenset({"image", "mask", "masks", "keypoints"})
    _bit_depth: int | None = None  # for a pickle that has none

    def __init__(
        self,
        model: WarpLearner,
        strength: float | Sequence[float] | Mapping[Any, float] = 1.0,
        p: float = 1.0,
        random_state: int | np.random.Generator | None = None,
    ) -> None:
        if not isinstance(model, WarpLearner):
            raise ValueError("Augment needs a WarpLearner; other models have the method `augment`")
        if model.model_.aligner:
            raise ValueError(
                "Augment does not align; fit the model to aligned images, with no align"
            )
        if not 0 <= p <= 1:
            raise ValueError(f"p must be from 0 to 1, got {p}")
        names = model.names_
        if not isinstance(strength, Mapping) and np.ndim(strength) == 0:
            strength = strength * ~model.model_.steered
        self.strength = np.abs(as_strengths(strength, names, 1)[0])
        self.p = p
        self._editor = model.model_.editor
        self._bit_depth = model.model_.bit_depth
        self._channels = (*model.item_shape_, 1)[2]
        self._seeds = None
        if random_state is not None:
            self._seeds = [int(np.random.default_rng(random_state).integers(2**63))]
        self._rng = np.random.default_rng(self._seeds)
        self._home = (os.getpid(), _forks)
        self._n_pickled = 0

    def __call__(self, *inputs: Any, **named: Any) -> Any:
        strengths = self._draw()
        if not inputs:
            return self._named(named, strengths)
        if named:
            return self._named({"image": inputs[0]} | named, strengths)
        image, size = self._image(inputs[0], strengths)
        # torchvision hands a label through the same way as a mask.
        others = (self._mask(x, strengths, size) if np.ndim(x) > 1 else x for x in inputs[1:])
        return (image, *others) if len(inputs) > 1 else image

    def __getstate__(self) -> dict[str, Any]:
        self._n_pickled += 1
        return dict(vars(self))

    def __repr__(self) -> str:
        return f"Augment(strength={self.strength.round(2).tolist()}, p={self.p})"

    def _draw(self) -> np.ndarray:
        """(1, K), from normal distributions cut off at the clean range."""
        if self._seeds is None:
            self._rng = np.random.default_rng()
        elif self._home[0] != os.getpid():
            # A loader copies this object anew for each worker and epoch; the copy's number differs.
            self._seeds = [*self._seeds, (_forks - self._home[1]) % 2**32, self._n_pickled]
            self._rng = np.random.default_rng(self._seeds)
            self._home = (os.getpid(), _forks)
        tail = ndtr(-CLEAN / np.maximum(self.strength, CLEAN / 5))
        draws = self.strength * ndtri(tail + (1 - 2 * tail) * self._rng.random(len(tail)))
        return (draws * (self._rng.random() < self.p)).astype(np.float32)[None]

    def _named(self, data: dict[str, Any], strengths: np.ndarray) -> dict[str, Any]:
        if "image" not in data:
            raise ValueError("pass one image, alone or as image=…")
        if np.size(data.get("bboxes", ())):
            raise ValueError("a warp does not keep boxes; pass their corners as keypoints")
        changed = {}
        changed["image"], size = self._image(data["image"], strengths)
        if data.get("mask") is not None:
            changed["mask"] = self._mask(data["mask"], strengths, size)
        if (masks := data.get("masks")) is not None:
            moved = [self._mask(mask, strengths, size) for mask in masks]
            changed["masks"] = np.array(moved) if isinstance(masks, np.ndarray) else moved
        if (points := data.get("keypoints")) is not None and len(points):
            changed["keypoints"] = self._points(points, strengths, size)
        return data | changed

    def _image(self, image: Any, strengths: np.ndarray) -> tuple[Any, tuple[int, ...]]:
        form = Form.of_image(image, self._channels)
        values = form.values[None]
        if not strengths.any():
            return image, values.shape[1:3]
        white = self._editor.preprocessor.white_of(values, self._bit_depth)
        floats = values if values.dtype == np.float64 else values.astype(np.float32, copy=False)
        (moved,) = self._editor.move(floats, strengths, white, seen=values)
        return form.restored(moved), values.shape[1:3]

    def _mask(self, mask: Any, strengths: np.ndarray, size: tuple[int, ...]) -> Any:
        form = Form.of_mask(mask, size)
        return form.restored(self._editor.move_mask(form.values[None], strengths)[0])

    def _points(self, points: Any, strengths: np.ndarray, size: tuple[int, ...]) -> Any:
        """Whatever follows x and y, such as a label, stays."""
        places = np.array([point[:2] for point in points], float)
        ends = self._editor.move_points(places[None], strengths, size)[0]
        if isinstance(points, list | tuple):
            return [(*end, *point[2:]) for end, point in zip(ends.tolist(), points, strict=True)]
        rows = np.column_stack([ends, np.asarray(points)[:, 2:]])
        rows = rows.astype(np.result_type(np.asarray(points), np.float32))
        return points.new_tensor(rows) if hasattr(points, "new_tensor") else rows
