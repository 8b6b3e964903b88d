"""Users' files moved by a model, and written again as they were: size, depth and format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from liefit import load
from liefit.data import decoding, pixels, storage
from liefit.data.dataset import Picture, Preparation
from liefit.data.files import RESULTS_MARK, image_files
from liefit.data.pictures import encoded, pictures
from liefit.data.units import white_for
from liefit.warp.inputs import as_strengths, require_proportions
from liefit.warp.model import WarpModel
from liefit.warp.names import index_of
from liefit.warp.sampling import resize


@dataclass(frozen=True)
class Edit:
    """A move by the strengths `by`; or, with none, to the average of every factor or of `only`."""

    model: Any  # a WarpModel, or a TransformationLearner
    by: Mapping[Any, float] | None = None
    only: Sequence[str] | None = None
    look: bool | None = None
    own_size: bool = True  # if not, a linear model gives its items as they were prepared for it

    @property
    def names(self) -> list[str]:
        if isinstance(self.model, WarpModel):
            return self.model.names
        return [f"transformation {k}" for k in range(len(self.model.shares_))]

    @property
    def fitted(self) -> Any:
        return getattr(self.model, "model_", self.model)

    @property
    def preparation(self) -> Preparation:
        return Preparation.kept(self.fitted.item_shape, self.fitted.preparation)

    @property
    def chosen(self) -> list[int]:
        """The transformations that were named. A name of none is an error."""
        return [index_of(key, self.names) for key in (self.by or self.only or ())]

    def of_items(self, items: np.ndarray) -> np.ndarray:
        """For a batch in the model's own form."""
        if isinstance(self.model, WarpModel):
            images = items.reshape(*items.shape[:3], -1)
            return self._warped(images, self.model.lens.white_of(images), images)[0].reshape(
                items.shape
            )
        if self.by is not None:
            return self.model.move(items, as_strengths(self.by, self.names, len(items)))
        undone = np.isin(np.arange(len(self.names)), self.chosen) | (not self.only)
        return self.model.move(items, -self.model.transform(items) * undone)

    def of_picture(self, picture: Picture) -> Picture:
        how = self.preparation
        if len(how.item_shape) == 1:
            raise ValueError("it is an image, and the model is of vectors")
        if isinstance(self.model, WarpModel):
            return self._warped_picture(picture, how)
        black, white = _levels(picture, how)
        small = (pixels.prepared(picture, how) * how.white_of(picture) - black) / white
        item = pixels.with_channels(small, (*how.item_shape, 1)[2]).clip(0, 1)
        moved = self.of_items(item.reshape(1, *how.item_shape)).reshape(item.shape)
        if self.own_size:
            return _changed(picture, how, (moved - item) * white)
        if not picture.format:  # of an array
            return replace(picture, values=moved)
        return replace(picture, values=_stored(moved * white + black, picture), alpha=None)

    def _warped(
        self, images: np.ndarray, white: float, seen: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """With the strengths that it took."""
        if self.by is None:
            strengths = self.model.undoing(seen, white, self.only or None)
        else:
            strengths = as_strengths(self.by, self.names, len(images))
        return self.model.move(images, white, strengths, self.look, seen=seen), strengths

    def _warped_picture(self, picture: Picture, how: Preparation) -> Picture:
        require_proportions(picture.values.shape[:2], how.item_shape)
        black, white = _levels(picture, how)
        values = picture.values - np.float32(black) if black else picture.values
        seen = values
        if picture.alpha is not None:  # colours travel with their opacity, or edges would darken
            opacity = picture.alpha[..., None] / np.float32(picture.white)
            values = values * opacity
            seen = values + how.background * white * (1 - opacity)
        seen = pixels.with_channels(seen, (*how.item_shape, 1)[2])[None]
        (moved,), strengths = self._warped(values[None], white, seen)
        alpha = None
        if picture.alpha is not None:
            opacity = self.model.editor.move_alpha(
                opacity[None, ..., 0], strengths.astype(np.float32), white, seen
            )[0].clip(0, 1)
            moved /= np.maximum(opacity, 1e-4)[..., None]
            alpha = _stored(opacity * picture.white, picture)
        moved += black
        return replace(picture, values=_stored(moved, picture), alpha=alpha)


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
    return load(path)


def edit_files(
    change: Callable[[Picture], Picture], source: Path, out: Path, pages: str, skip: bool
) -> int:
    """Each image under its own name. Returns how many were written."""
    files = image_files(source)
    home = source if source.is_dir() else source.parent
    for name in files.names if source.suffix.lower() != ".zip" else ():
        target = out / name
        inside = source.is_dir() and (home / name).resolve().is_relative_to(out.resolve())
        if inside or (target.exists() and target.samefile(home / name)):
            raise ValueError(f"{out} holds the input {name}; give --out a folder of its own")
    pages = "auto" if pages == "frames" else pages
    headers = decoding.headers_of(files, pages, skip)
    decoding.report(files, headers)
    if source.is_dir() and out.resolve().is_relative_to(source.resolve()):
        out.mkdir(parents=True, exist_ok=True)
        (out / RESULTS_MARK).touch()  # or the next run would take these for input
    count = 0
    for name in tqdm(headers, unit=" images", disable=None, leave=False):
        read = decoding.each([name], lambda name: next(pictures(files.read(name), pages)), skip)
        if read:
            try:
                data = encoded(change(read.pop(name)))
            except ValueError as error:
                raise ValueError(f"cannot edit {name}: {error}") from error
            with storage.atomic(out / name) as partial:
                partial.write_bytes(data)
            count += 1
    return count


def edit_array(edit: Edit, source: Path, out: Path) -> int:
    """A table keeps its text and all its digits. Any other array is written as .npy."""
    import pandas as pd

    from liefit.data.arrays import read_array, vectors_like
    from liefit.pipeline.writing import write_table

    how = edit.preparation
    table = source.suffix.lower() == ".csv"
    target = out / (source.name if table else f"{source.stem}.npy")
    if target.exists() and target.samefile(source):
        raise ValueError(f"{out} holds the input {source.name}; give --out a folder of its own")
    shape = None if isinstance(edit.model, WarpModel) and not table else how.item_shape
    data = vectors_like(read_array(source, shape), how.columns, source)
    if data.images.ndim == 2:
        moved = edit.of_items(data.images)
    else:
        white = {"u1": 255, "u2": 65535}.get(data.images.dtype.str[1:], 1)
        moved = np.array(
            [edit.of_picture(Picture(image, None, white)).values for image in data.images]
        )
        moved = moved[..., 0] if moved.shape[3] == 1 else moved
    if table:
        about = {"name": data.names} | (
            data.metadata or ({"label": data.labels} if data.labels else {})
        )
        numbers = pd.DataFrame(moved.reshape(len(moved), -1), columns=data.preparation.columns)
        write_table(pd.DataFrame(about).join(numbers), target, None)
    else:
        storage.write_array(target, moved)
    return len(moved)


def _changed(picture: Picture, how: Preparation, change: np.ndarray) -> Picture:
    """A linear model works at one size, so its (h, w, c) change there is enlarged and added."""
    window = how.window(*picture.values.shape[:2])
    size = picture.values[window].shape[:2]
    require_proportions(size, how.item_shape)
    moved = picture.values.astype(np.float32)
    for c, plane in enumerate(np.moveaxis(pixels.with_channels(change, moved.shape[2]), 2, 0)):
        moved[(*window, c)] += resize(np.ascontiguousarray(plane), size)
    return replace(picture, values=_stored(moved, picture))


def _levels(picture: Picture, how: Preparation) -> tuple[float, float]:
    """The value that is black, and how far white lies above it."""
    if picture.white > 1 or picture.values.dtype == np.uint8:
        return 0, how.white_of(picture)
    low, high = how.value_range or (0, white_for(picture.values.max()))
    return low, high - low


def _stored(values: np.ndarray, picture: Picture) -> np.ndarray:
    """In the picture's own type of number."""
    dtype = picture.values.dtype
    if dtype.kind == "f":
        return values.astype(dtype, copy=False)
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    most = picture.white if picture.white > 1 else most
    return np.rint(values, out=values).clip(least, most, out=values).astype(dtype)
