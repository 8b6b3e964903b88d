"""What albumentations asks of a transform, without importing it for those who do not use it."""

import base64
import sys
from collections.abc import Mapping
from io import BytesIO
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from liefit.io import storage
from liefit.learn.warp.editor import Editor, Fields, Preprocessor

NAME = "liefit.Augment"
KEYS = frozenset({"image", "images", "mask", "masks", "keypoints", "bboxes"})
STORED = ("strength", "fill_mask", "_editor", "_bit_depth", "_channels")


class Composable:
    p: float
    params: Any = None  # the last draw, or the one to replay
    processors: Mapping[str, Any] | None = None  # None outside a `Compose`
    targets: Mapping[str, str] = MappingProxyType({})
    save_key: str | None = None
    replay_mode = applied_in_replay = False

    @classmethod
    def register(cls) -> None:
        if albumentations := sys.modules.get("albumentations"):
            albumentations.BasicTransform.register(cls)
            albumentations.core.serialization.SERIALIZABLE_REGISTRY[NAME] = cls.from_dict

    @property
    def available_keys(self) -> frozenset[str]:
        self.register()  # a `Compose` asks this first, and then seeds only what it knows
        return KEYS | set(self.targets)

    def set_random_seed(self, seed: int | None) -> None:
        if seed is not None:
            self._seed(seed)

    def set_random_state(self, generator: np.random.Generator, _: object) -> None:
        self._seed(generator)

    def set_processors(self, processors: Mapping[str, Any]) -> None:
        self.processors = processors

    def add_targets(self, targets: Mapping[str, str]) -> None:
        self.targets = {**self.targets, **targets}

    def set_deterministic(self, flag: bool, save_key: str = "replay") -> None:
        self.save_key = save_key if flag else None

    def get_dict_with_id(self) -> dict[str, Any]:
        return self.to_dict_private() | {"id": id(self)}

    def to_dict_private(self) -> dict[str, Any]:
        arrays: Any = {}
        state = storage.flattened({name: getattr(self, name) for name in STORED}, arrays)
        np.savez(buffer := BytesIO(), **arrays)
        text = base64.b64encode(buffer.getvalue()).decode()
        return {"__class_fullname__": NAME, "p": self.p, "state": state, "arrays": text}

    @classmethod
    def from_dict(cls, p: float, state: Any, arrays: str) -> Self:
        found = cls.__new__(cls)
        stored = dict(np.load(BytesIO(base64.b64decode(arrays))))
        vars(found).update(storage.restored(state, stored, (Editor, Fields, Preprocessor)), p=p)
        found._seed(None)
        return found

    def _seed(self, random_state: int | np.random.Generator | None) -> None:
        raise NotImplementedError
