"""One draw, applied to all that travels with an image: more images, masks, points and boxes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from liefit.learn.warp.forms import Form, as_given
from liefit.learn.warp.mover import Mover

# An input's class in torchvision, or else its key, says which method of `Move` it goes to.
ROLES = ("image", "images", "mask", "masks", "keypoints", "boxes", "bboxes")
CLASS_ROLES = {"Image": "image", "Mask": "mask", "KeyPoints": "keypoints", "BoundingBoxes": "boxes"}
# From each of torchvision's ways to write a box to its corners, along one axis.
TO_CORNERS: dict[str, Any] = {
    "XYXY": [[1, 0], [0, 1]],
    "XYWH": [[1, 1], [0, 1]],
    "CXCYWH": [[1, 1], [-0.5, 0.5]],
}


@dataclass(frozen=True)
class Move:
    mover: Mover
    strengths: np.ndarray  # (1, K)
    first: Form  # the image that the rest goes with
    fill_mask: Any
    boxes_in_shares: bool  # as albumentations' `Compose` hands them on

    @classmethod
    def for_inputs(
        cls, mover: Mover, strengths: Any, inputs: Any, fill_mask: Any, in_shares: bool = False
    ) -> "Move":
        size = mover.editor.preprocessor.size
        first = Form.from_image(_first_image(inputs), mover.n_channels, size)
        return cls(mover, np.array([strengths], np.float32), first, fill_mask, in_shares)

    @property
    def size(self) -> tuple[int, ...]:
        return self.first.values.shape[:2]

    def apply(self, given: Any, key: Any = None) -> Any:
        """Move an input, however nested. What does not lie on the image, such as a label, stays."""
        if given is None:
            return None
        if given is self.first.given:
            key = key or "image"
        if hasattr(given, "new_tensor"):
            key = CLASS_ROLES.get(type(given).__name__, key)
        if key in ROLES:
            return getattr(self, key)(given)
        if isinstance(given, Mapping):
            return {key: self.apply(part, key) for key, part in given.items()}
        if type(given) in (list, tuple):
            return type(given)(map(self.apply, given))
        shape = np.shape(given)
        if len(shape) < 2 or (key is not None and self.size not in (shape[:2], shape[-2:])):
            return given
        is_image = self.first.is_like(given) or str(key).startswith("image")
        return self.image(given) if is_image and "mask" not in str(key) else self.mask(given)

    def image(self, image: Any) -> Any:
        form = self.first
        if image is not form.given:
            form = Form.from_image(image, form.values.shape[2], self.size)
        values = form.values[None]
        editor = self.mover.editor
        white = editor.preprocessor.white_of(values, self.mover.bit_depth)
        floats = values if values.dtype == np.float64 else values.astype(np.float32, copy=False)
        return form.restored(editor.move(floats, self.strengths, white, seen=values)[0])

    def images(self, images: Any) -> Any:
        moved = list(map(self.image, images))
        return moved if isinstance(images, list | tuple) else as_given(np.array(moved), images)

    def mask(self, mask: Any, stacked: bool = False) -> Any:
        form = Form.from_mask(mask, self.size, stacked or self.first.channels_first)
        moved = self.mover.editor.move_mask(form.values[None], self.strengths, self.fill_mask)
        return form.restored(moved[0])

    def masks(self, masks: Any) -> Any:
        if isinstance(masks, list | tuple):
            return list(map(self.mask, masks))
        if masks.ndim < 4:
            return self.mask(masks, stacked=True) if len(masks) else masks
        return as_given(np.array(self.masks(list(masks))), masks)

    def keypoints(self, points: Any) -> Any:
        """Move the points. Whatever follows x and y, such as a label, stays."""
        if not len(points):
            return points
        if isinstance(points, list | tuple):
            ends = self._moved(np.array([point[:2] for point in points], float)).tolist()
            return [(*end, *point[2:]) for end, point in zip(ends, points, strict=True)]
        rows = np.asarray(points).astype(np.result_type(np.asarray(points), np.float32))
        rows[..., :2] = self._moved(rows[..., :2])
        return as_given(rows, points)

    def boxes(self, boxes: Any, unit: Any = 1) -> Any:
        """Replace each box by the one around its moved outline. Its default format is XYXY."""
        if not len(boxes):
            return boxes
        kind = getattr(getattr(boxes, "format", None), "name", "XYXY")
        if kind not in TO_CORNERS:
            raise ValueError(f"boxes as {kind} cannot be moved; pass their corners as keypoints")
        rows = np.array(np.asarray(boxes), float)
        corners = np.transpose(TO_CORNERS[kind]) @ rows[:, :4].reshape(-1, 2, 2) * unit
        grid = np.mgrid[0:1:9j, 0:1:9j].reshape(2, -1).T  # 9 × 9 points, as shares of a box
        ends = self._moved(corners[:, :1] + grid * np.diff(corners, axis=1) - 0.5) + 0.5
        height, width = self.size
        corners = np.stack([ends.min(axis=1), ends.max(axis=1)], axis=1).clip(0, (width, height))
        rows[:, :4] = (np.linalg.inv(TO_CORNERS[kind]).T @ corners / unit).reshape(-1, 4)
        dtype = np.asarray(boxes).dtype
        return as_given((rows if dtype.kind == "f" else rows.round()).astype(dtype), boxes)

    def bboxes(self, boxes: Any) -> Any:
        if np.size(boxes) and not self.boxes_in_shares:
            raise ValueError("bboxes need a Compose with bbox_params; or pass boxes or keypoints")
        height, width = self.size
        return self.boxes(boxes, unit=(width, height))

    def _moved(self, points: np.ndarray) -> np.ndarray:
        ends = self.mover.editor.move_points(points.reshape(1, -1, 2), self.strengths, self.size)
        return ends.reshape(points.shape)


def _first_image(inputs: Any) -> Any:
    image = inputs
    if isinstance(inputs, Mapping):
        image = inputs.get("image", inputs.get("images", [None])[0])
    elif isinstance(inputs, tuple | list):
        image = inputs[0] if inputs else None
    if image is None:
        raise ValueError("pass one image, alone or as image=…")
    return image
