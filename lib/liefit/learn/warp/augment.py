"""Random variations of one image at a time, for a training loop."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from liefit.learn.warp.draws import Draws
from liefit.learn.warp.inputs import as_strengths
from liefit.learn.warp.learner import WarpLearner
from liefit.learn.warp.mover import Mover
from liefit.learn.warp.targets import Move

os.environ.setdefault("NO_ALBUMENTATIONS_UPDATE", "1")  # or importing it asks the network
try:
    from albumentations import DualTransform
except ImportError:

    class DualTransform:  # type: ignore[no-redef]
        """Stands in for the base class where albumentations is not installed."""

        def __init__(self, p: float) -> None:
            self.p = p


TARGETS = ("image", "images", "mask", "masks", "keypoints", "bboxes")


class Augment(DualTransform):
    """Moves an image, with its masks, points and boxes, by random strengths. It runs on the CPU.

    `augment(image)` takes a PIL image, an array or a tensor of any size, with channels first or
    last, and returns the same type, layout, dtype and size. `augment(image, mask)` returns a tuple,
    and `augment(image=…, mask=…, keypoints=…)` a dict. Keypoints are (x, y) pixels.
    It takes torchvision's dicts of targets. Where albumentations is installed, it is one of that
    library's transforms.

    Args:
        model: A fitted `WarpLearner`. Only its fields are kept.
        strength: The standard deviation of the normal draws, which never pass ±2.5. Give one number
            for all learned transformations, one for each, or {name: number} for only those named.
        p: The chance that an image is changed.
        random_state: A seed. Every worker of every epoch still has draws of its own.
        fill_mask: A mask's value where it comes from beyond the border, which by default repeats.
    """

    __module__ = "liefit"  # pickles and albumentations' dicts name this, so the class may move

    def __init__(
        self,
        model: WarpLearner | dict[str, str],
        strength: float | Sequence[float] | Mapping[Any, float] = 1.0,
        p: float = 1.0,
        random_state: int | np.random.Generator | None = None,
        *,
        fill_mask: float | None = None,
    ) -> None:
        if not 0 <= p <= 1:
            raise ValueError(f"p must be from 0 to 1, got {p}")
        super().__init__(p=p)
        if isinstance(model, dict):  # as `to_dict` wrote it
            self._mover = Mover.from_text(model["fields"])
            self.strength = np.array(strength, np.float32)
        else:
            self.strength = _standard_deviations(model, strength)
            self._mover = Mover.from_model(model.model_)
        self.fill_mask = fill_mask
        self.in_pipeline = False
        self._draws = Draws.from_seed(random_state)

    def __call__(self, *inputs: Any, force_apply: bool = False, **named: Any) -> Any:
        if inputs and named:
            unnamed = dict(zip(("image", "mask"), inputs, strict=False))
            if len(inputs) > 2 or set(named) & set(unnamed):
                raise ValueError("beside named inputs, pass only an image and a mask unnamed")
            named = unnamed | named
        if named and self.in_pipeline:
            return super().__call__(force_apply=force_apply, **named)
        given = named or (inputs[0] if len(inputs) == 1 else inputs)
        strengths = self._draw(force_apply)
        move = Move.for_inputs(self._mover, strengths, given, self.fill_mask)
        return move.apply(given) if strengths.any() else given

    def __repr__(self) -> str:
        return f"Augment(strength={self.strength.round(2).tolist()}, p={self.p})"

    def __getstate__(self) -> dict[str, Any]:
        self._draws.n_pickles += 1
        state = dict(vars(self))
        state["fields"] = state.pop("_mover").text
        state["draws"] = dict(vars(state.pop("_draws")))
        for name in ("_key2func", "py_random", "random_generator"):
            state.pop(name, None)  # albumentations makes these anew, and no draw uses them
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__init__(p=state["p"])
        self.__dict__.update(state)
        self._mover = Mover.from_text(self.__dict__.pop("fields"))
        self._draws = Draws(**self.__dict__.pop("draws"))

    def _draw(self, forced: bool = False) -> np.ndarray:
        return self._draws.strengths(self.strength, 1 if forced else self.p)

    # Only albumentations calls the rest.

    @property
    def targets(self) -> dict[str, Any]:
        return {key: method for key, method in super().targets.items() if key in TARGETS}

    def set_processors(self, processors: dict[str, Any]) -> None:
        super().set_processors(processors)
        self.in_pipeline = True

    def add_targets(self, additional_targets: dict[str, str]) -> None:
        super().add_targets(additional_targets)
        self.in_pipeline = True

    def set_random_seed(self, seed: int | None) -> None:
        super().set_random_seed(seed)
        if seed is not None:
            self._draws = Draws.from_seed(seed)

    def set_random_state(self, random_generator: np.random.Generator, py_random: Any) -> None:
        super().set_random_state(random_generator, py_random)
        self._draws = Draws.from_seed(random_generator)

    def should_apply(self, force_apply: bool = False) -> bool:
        strengths = self._draw(force_apply)
        self.params = {"strengths": strengths.tolist()} if strengths.any() else {}
        return bool(self.params)

    def get_params(self) -> dict[str, Any]:
        return self.params

    def apply_with_params(self, params: dict[str, Any], **named: Any) -> dict[str, Any]:
        """Move the inputs that the pipeline declares, as every other transform there does."""
        in_shares = "bboxes" in self.processors
        move = Move.for_inputs(self._mover, params["strengths"], named, self.fill_mask, in_shares)
        for key in self.available_keys & set(named):
            named[key] = move.apply(named[key], self._additional_targets.get(key, key))
        return named

    def get_transform_init_args(self) -> dict[str, Any]:
        model = {"fields": self._mover.text}
        return {"model": model, "strength": self.strength.tolist(), "fill_mask": self.fill_mask}


def _standard_deviations(model: Any, strength: Any) -> np.ndarray:
    """Check the model, and return one standard deviation for each of its transformations."""
    if not isinstance(model, WarpLearner):
        raise ValueError("Augment needs a WarpLearner; other models have the method `augment`")
    names = model.names_
    if model.model_.aligner:
        raise ValueError("Augment does not align; fit the model to aligned images, with no align")
    if not isinstance(strength, Mapping) and np.ndim(strength) == 0:
        strength = strength * ~model.model_.steered
    return np.abs(as_strengths(strength, names, 1)[0])
