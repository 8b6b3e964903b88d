"""One draw, applied to all that travels with an image: more images, masks, points and boxes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from liefit.learn.warp.editor import Editor
from liefit.learn.warp.forms import Form, as_given

# By a key, or by the name of torchvision's class. Each is a method of `Move`.
ROLES = {role: role for role in ("image", "images", "mask", "masks", "keypoints", "boxes")}
ROLES |= {"bboxes": "bboxes", "Image": "image", "Mask": "mask", "KeyPoints": "keypoints"}
ROLES |= {"BoundingBoxes": "boxes"}
# From each of torchvision's ways to write a box to its corners, along one axis.
TO_CORNERS: dict[str, Any] = {
    "XYXY": [[1, 0], [0, 1]],
    "XYWH": [[1, 1], [0, 1]],
    "CXCYWH": [[1, 1], [-0.5, 0.5]],
}


@dataclass(frozen=True)
class Move:
    editor: Editor
    strengths: np.ndarray  # (1, K)
    first: Form  # the image that the rest goes with
    bit_depth: int | None
    fill_mask: Any
    boxes_in_shares: bool  # as albumentations' `Compose` hands them on

    @property
    def size(self) -> tuple[int, ...]:
        return self.first.values.shape[:2]

    def of(self, given: Any, key: Any = None) -> Any:
        """Anything, however nested. What does not lie on the image, such as a label, stays."""
        if given is self.first.given:
            key = key or "image"
        name = type(given).__name__ if hasattr(given, "new_tensor") else None
        if given is None:
            return None
        if role := ROLES.get(name or "") or ROLES.get(key):
            return getattr(self, role)(given)
        if isinstance(given, Mapping):
            return {key: self.of(part, key) for key, part in given.items()}
        if type(given) in (list, tuple):
            return type(given)(map(self.of, given))
        shape = np.shape(given)
        if len(shape) < 2 or (key is not None and self.size not in (shape[:2], shape[-2:])):
            return given
        is_image = self.first.is_like(given) or str(key).startswith("image")
        return self.image(given) if is_image and "mask" not in str(key) else self.mask(given)

    def image(self, image: Any) -> Any:
        form = self.first
        if image is not form.given:
            form = Form.of_image(image, form.values.shape[2], self.size)
        values = form.values[None]
        white = self.editor.preprocessor.white_of(values, self.bit_depth)
        floats = values if values.dtype == np.float64 else values.astype(np.float32, copy=False)
        return form.restored(self.editor.move(floats, self.strengths, white, seen=values)[0])

    def images(self, images: Any) -> Any:
        moved = list(map(self.image, images))
        return moved if isinstance(images, list | tuple) else as_given(np.array(moved), images)

    def mask(self, mask: Any, stacked: bool = False) -> Any:
        form = Form.of_mask(mask, self.size, stacked or self.first.channels_first)
        moved = self.editor.move_mask(form.values[None], self.strengths, self.fill_mask)
        return form.restored(moved[0])

    def masks(self, masks: Any) -> Any:
        if isinstance(masks, list | tuple):
            return list(map(self.mask, masks))
        if masks.ndim < 4:
            return self.mask(masks, stacked=True) if len(masks) else masks
        return as_given(np.array(self.masks(list(masks))), masks)

    def keypoints(self, points: Any) -> Any:
        """Whatever follows x and y, such as a label, stays."""
        if not len(points):
            return points
        if isinstance(points, list | tuple):
            ends = self._moved(np.array([point[:2] for point in points], float)).tolist()
            return [(*end, *point[2:]) for end, point in zip(ends, points, strict=True)]
        rows = np.asarray(points).astype(np.result_type(np.asarray(points), np.float32))
        rows[..., :2] = self._moved(rows[..., :2])
        return as_given(rows, points)

    def boxes(self, boxes: Any, unit: Any = 1) -> Any:
        """Each becomes the box around its moved outline. By default they are corners in pixels."""
        if not len(boxes):
            return boxes
        if (kind := getattr(getattr(boxes, "format", None), "name", "XYXY")) not in TO_CORNERS:
            raise ValueError(f"boxes as {kind} cannot be moved; pass their corners as keypoints")
        rows = np.array(np.asarray(boxes), float)
        corners = np.transpose(TO_CORNERS[kind]) @ rows[:, :4].reshape(-1, 2, 2) * unit
        shares = np.moveaxis(np.mgrid[0:1:9j, 0:1:9j].reshape(2, -1), 0, 1)
        ends = self._moved(corners[:, :1] + shares * np.diff(corners, axis=1) - 0.5) + 0.5
        corners = np.stack([ends.min(axis=1), ends.max(axis=1)], axis=1).clip(0, self.size[::-1])
        rows[:, :4] = (np.linalg.inv(TO_CORNERS[kind]).T @ corners / unit).reshape(-1, 4)
        dtype = np.asarray(boxes).dtype
        return as_given((rows if dtype.kind == "f" else rows.round()).astype(dtype), boxes)

    def bboxes(self, boxes: Any) -> Any:
        if np.size(boxes) and not self.boxes_in_shares:
            raise ValueError("bboxes need a Compose with bbox_params; or pass boxes or keypoints")
        return self.boxes(boxes, self.size[::-1])

    def _moved(self, points: np.ndarray) -> np.ndarray:
        ends = self.editor.move_points(points.reshape(1, -1, 2), self.strengths, self.size)
        return ends.reshape(points.shape)
