"""The part of a model that `Augment` keeps, which holds nothing of the training images."""

import base64
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from io import BytesIO
from typing import Any

import numpy as np

from liefit.io.items import image_axes
from liefit.learn.warp.editor import Editor
from liefit.learn.warp.fields import Fields
from liefit.learn.warp.model import WarpModel
from liefit.learn.warp.preprocessor import Preprocessor


@dataclass(frozen=True)
class Mover:
    editor: Editor
    bit_depth: int | None
    n_channels: int

    @classmethod
    def from_model(cls, model: WarpModel) -> "Mover":
        return cls(model.editor, model.bit_depth, image_axes(model.item_shape)[2])

    @cached_property
    def text(self) -> str:
        """An `.npz` file in base 64, which suits both a pickle and albumentations' JSON."""
        editor = self.editor
        header = {"bit_depth": self.bit_depth, "channels": self.n_channels}
        arrays: dict[str, Any] = {"fields": editor.fields.values, "fade": editor.fade}
        arrays["header"] = json.dumps(header | {"lens": asdict(editor.preprocessor)})
        if editor.tints is not None:
            arrays["tints"] = editor.tints
        file = BytesIO()
        np.savez_compressed(file, **arrays)
        return base64.b64encode(file.getvalue()).decode()

    @classmethod
    def from_text(cls, text: str) -> "Mover":
        arrays = dict(np.load(BytesIO(base64.b64decode(text))))
        header = json.loads(str(arrays["header"]))
        preprocessor = Preprocessor.from_json(header["lens"])
        editor = Editor(Fields(arrays["fields"]), preprocessor, arrays["fade"], arrays.get("tints"))
        return cls(editor, header["bit_depth"], header["channels"])
