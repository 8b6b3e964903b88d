"""Random variations of one image at a time, for a training loop."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from liefit.learn.warp.composing import KEYS, Composable
from liefit.learn.warp.editor import CLEAN
from liefit.learn.warp.forms import Form
from liefit.learn.warp.inputs import as_strengths
from liefit.learn.warp.learner import WarpLearner
from liefit.learn.warp.targets import Move

_forks = 0


def _count_fork() -> None:
    global _forks
    _forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_count_fork)


class Augment(Composable):
    """Moves an image, with its masks, points and boxes, by random strengths. It runs on the CPU.

    `augment(image)` takes a PIL image, an array or a tensor of any size, with channels first or
    last, and returns the same type, layout, dtype and size. `augment(image, mask)` returns a tuple,
    and `augment(image=…, mask=…, keypoints=…)` a dict. Keypoints are (x, y) pixels.
    It takes torchvision's dicts of targets, and works in albumentations' pipelines.

    Args:
        model: A fitted `WarpLearner`. Only its fields are kept.
        strength: The deviation of the normal draws, which never pass ±2.5. One number serves every
            learned transformation; or give one each, or {name: deviation}, which leaves out others.
        p: The chance that an image is changed.
        random_state: A seed. Every worker of every epoch still has draws of its own.
        fill_mask: A mask's value where it comes from beyond the border, which by default repeats.
    """

    # For a pickle that has neither.
    _bit_depth: int | None = None
    fill_mask: float | None = None

    def __init__(
        self,
        model: WarpLearner,
        strength: float | Sequence[float] | Mapping[Any, float] = 1.0,
        p: float = 1.0,
        random_state: int | np.random.Generator | None = None,
        *,
        fill_mask: float | None = None,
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
        self.fill_mask = fill_mask
        self._seed(random_state)

    def __call__(self, *inputs: Any, force_apply: bool = False, **named: Any) -> Any:
        if inputs and named:
            if len(inputs) > 2 or set(named) & set(("image", "mask")[: len(inputs)]):
                raise ValueError("beside named inputs, pass only an image and a mask unnamed")
            named = dict(zip(("image", "mask"), inputs, strict=False)) | named
        given = named or (inputs if len(inputs) != 1 else inputs[0])
        first = Form.of_image(_first_image(given), self._channels, self._editor.preprocessor.size)
        if not self.replay_mode:
            drawn = self._draw(force_apply)
            self.params = {"strengths": drawn.tolist()} if drawn.any() else None
        if self.params is None:
            return given
        if self.save_key in named:
            named[self.save_key][id(self)] = self.params
        strengths = np.array(self.params["strengths"], np.float32)
        in_shares = "bboxes" in (self.processors or {}) or self.replay_mode
        move = Move(self._editor, strengths, first, self._bit_depth, self.fill_mask, in_shares)
        if not named:
            return move.of(given)
        # Within a `Compose`, as every other transform there, it moves only what was declared.
        roles = {key: self.targets.get(key, key) for key in named}
        declared = (key for key in named if self.processors is None or roles[key] in KEYS)
        return named | {key: move.of(named[key], roles[key]) for key in declared}

    def __getstate__(self) -> dict[str, Any]:
        self._n_pickled += 1
        return dict(vars(self))

    def __repr__(self) -> str:
        return f"Augment(strength={self.strength.round(2).tolist()}, p={self.p})"

    def _seed(self, random_state: int | np.random.Generator | None) -> None:
        self._seeds = None
        if random_state is not None:
            self._seeds = [int(np.random.default_rng(random_state).integers(2**63))]
        self._rng = np.random.default_rng(self._seeds)
        self._home = (os.getpid(), _forks)
        self._n_pickled = 0

    def _draw(self, forced: bool = False) -> np.ndarray:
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
        return (draws * (self._rng.random() < self.p or forced))[None]


def _first_image(given: Any) -> Any:
    if isinstance(given, Mapping):
        found = given.get("image", given.get("images", [None])[0])
    elif isinstance(given, tuple | list):
        found = given[0] if given else None
    else:
        return given
    if found is None:
        raise ValueError("pass one image, alone or as image=…")
    return found


Augment.register()
