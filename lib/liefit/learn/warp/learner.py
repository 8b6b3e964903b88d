"""`WarpLearner`, which checks its input and runs the stages of a fit."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from liefit.backend import blocks
from liefit.imaging.sampling import SMOOTH_SIDE, at_size, enlarged, nearest, pixel_grid
from liefit.imaging.weights import MODEL
from liefit.io.dataset import Dataset
from liefit.io.items import Items, as_numbers, image_axes
from liefit.io.pixels import working_size
from liefit.io.reading import assemble
from liefit.io.storage import Arrays, Header, PathLike
from liefit.learn.estimator import Learner
from liefit.learn.linear.stages import run
from liefit.learn.pairs.neighbors import neighbor_graph
from liefit.learn.strengths import index_of
from liefit.learn.warp import coordinates, registration
from liefit.learn.warp.aligning import aligned_source
from liefit.learn.warp.batches import Batch, Group, are_measurements, files_at_own_size
from liefit.learn.warp.editor import CLEAN
from liefit.learn.warp.inputs import as_images, as_labels, as_strengths, require_proportions
from liefit.learn.warp.model import NO_REFERENCE, STEERED, WarpModel
from liefit.learn.warp.placing import Placer
from liefit.learn.warp.preprocessor import BRIGHTNESS, SHAPE
from liefit.learn.warp.settings import WarpSettings
from liefit.learn.warp.stages import PAIR_ROUNDS, STAGES, Fit

TANGENT_STEP = 1e-3
PLACING = {"place", "weights"}  # arguments on which no fit depends, and which no file keeps
AS_IT_LIES = "those are measured as they lie"
Key = int | str
Strengths = ArrayLike | Mapping[Key, ArrayLike]


@dataclass(eq=False, repr=False)
class WarpLearner(Learner[WarpModel]):
    """Learns the motion, light, colour, thickness and blur that relate unlabelled images.

    Its methods take a batch of images, (n, h, w) or (n, h, w, c), at any size, in units of 1, 255
    or 65,535. They return floats at that size, in those units. A model of photographs is placed
    where its thing lies in each, so those may also be a list of any sizes. Other images need the
    training images' proportions. A strength is in standard deviations of their coordinates.

    Args:
        n_transformations: K, where `kinds` is "auto".
        kinds: "auto", or counts such as {"motion": 8, "light": 2, "colour": 1, "blur": 1}.
        max_side: The working size. Larger images are scaled down for the fit alone.
        crop: Where to learn: left, top, right and bottom, as shares of the image.
        device: "cpu", "gpu", or "auto" for a GPU if one works.
        random_state: A seed, or None.
        image_shape: (h, w) or (h, w, c), for images given as flat rows.
        penalty, tol, max_iter, max_rank, search: As for `TransformationLearner`.
        n_reference: The most averages of training images kept for `transform`. 0 keeps none.
        checkpoint: A file for the solver's progress, from which the same fit resumes.
        verbose: Whether to show progress.
        align: Whether to align the images first, which may then be a list of any sizes. With
            "auto", they are aligned if they show a common shape only then.
        place: Whether to find the thing in each image. If not, the model lies on its middle.
        weights: The pretrained network that finds it: a folder, or a name on the model hub.
    """

    clean_strength = _most_drawn = CLEAN
    strength_unit = "standard deviations"
    fixed_margin = 0.8  # fixed directions also fit what no warp can, such as hair
    leaves_cores_idle = True

    n_transformations: int = 12
    kinds: str | dict[str, int] = "auto"
    max_side: int = 48
    crop: tuple[float, float, float, float] | None = None
    device: str = "auto"
    random_state: int | None = 0
    _: KW_ONLY
    image_shape: tuple[int, ...] | None = None
    penalty: float | str = "auto"
    tol: float | None = None
    max_iter: int = 500
    max_rank: int = 64
    search: str = "auto"
    n_reference: int = 1000
    checkpoint: PathLike | None = None
    verbose: bool = False
    align: bool | Literal["auto"] = "auto"
    place: bool = True
    weights: PathLike = MODEL

    def fit(self, X: ArrayLike | Dataset | PathLike, y: Any = None) -> Self:
        """Learn from images, a dataset or a path. `y` is ignored."""
        settings = self._settings()
        pairs = X.pairs if isinstance(X, Dataset) else None
        is_framed = settings.crop or settings.image_shape or pairs is not None
        align = False if is_framed and settings.align == "auto" else settings.align
        data = aligned_source(X, align, settings.reading_side, settings.device, str(self.weights))
        if not data:
            return super().fit(X)
        if isinstance(X, str | os.PathLike):
            data = assemble([data])
        elif data.images.shape[3] == 1:  # arrays keep their own units
            data = replace(data, images=data.images[..., 0])
        super().fit(replace(data, pairs=pairs))
        self.model_ = self.model_.aligned_by(data.aligner)
        return self

    def fit_pairs(self, before: ArrayLike, after: ArrayLike) -> Self:
        """Learn from given pairs. Each transformation points from before to after."""
        if self.align is True:
            raise ValueError(
                "align would take the pairs' poses away; align them first, or not at all"
            )
        return self._fit_pairs(before, after)

    def apply(
        self,
        x: ArrayLike,
        k: Key,
        strength: ArrayLike,
        *,
        look: bool | None = None,
        clip: bool = True,
    ) -> np.ndarray:
        """Move `x` along one transformation, by one strength or by one for each image."""
        return self.move(x, {index_of(k, self.names_): strength}, look=look, clip=clip)

    def move(
        self, x: ArrayLike, strengths: Strengths, *, look: bool | None = None, clip: bool = True
    ) -> np.ndarray:
        """Move `x` by (K,) or (n, K) strengths, or by {name: strength}.

        `look` adds the appearance that goes with each; by default only steered ones have theirs.
        `clip` keeps the result between black and white.
        """
        batch = self._batch(x)
        amounts = as_strengths(strengths, self.names_, len(batch))
        how = (look, clip, self._moving_device)
        return batch.changed(
            lambda own: own.laid.move(own.images, own.white, amounts[own.rows], *how)
        )

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return (n, K) coordinates. Each image is placed on its own."""
        return self._batch(X).gathered(
            lambda own: own.laid.place(own.images, own.white), AS_IT_LIES
        )

    def normalize(
        self, x: ArrayLike, only: Key | Sequence[Key] | None = None, *, relight: bool | None = None
    ) -> np.ndarray:
        """Bring every learned factor of `x`, or those of a name or a kind, to the average.

        Unless `only` or `relight` asks for it, light and colour are left as they are in
        measurements, such as DICOM files, and in any image that fits the model poorly.
        """
        keys = [only] if isinstance(only, str | int | np.integer) else only
        if relight is None and are_measurements(self._fitted, x):
            relight = False

        def work(own: Group) -> np.ndarray:
            strengths = own.laid.normalising(own.images, own.white, keys, relight)[1]
            laid = replace(own.laid, stretch=True)
            return laid.move(own.images, own.white, strengths, device=self._moving_device)

        return self._batch(x).changed(work)

    def fits(self, x: ArrayLike) -> np.ndarray:
        """Say how like the training images each image is, up to 1. A turned image fits badly."""
        if (reference := self._fitted.reference) is None:
            raise ValueError(NO_REFERENCE)
        return reference.fits(self._features(x))

    def move_mask(
        self, masks: ArrayLike, strengths: Strengths, *, images: Any = None, fill: Any = None
    ) -> np.ndarray:
        """Move (n, h, w) or (n, h, w, c) labels by the motion alone, keeping their type.

        What comes from beyond the border is `fill`, or else repeats the border. Give their `images`
        too, unless those are framed as the training images are.
        """
        masks = np.asarray(masks)
        if masks.ndim not in (3, 4):
            raise ValueError(f"expected masks of shape (n, h, w), got {masks.shape}")
        amounts = as_strengths(strengths, self.names_, len(masks))
        if not masks.size:
            return masks.copy()
        if self._needs(images):
            size = masks.shape[1:3]

            def work(own: Group) -> np.ndarray:
                shifts = own.laid.shifts(amounts[own.rows] * own.is_found, size)
                return nearest(masks[own.rows], pixel_grid(*size) + shifts, fill)

            return self._batch(images, len(masks)).gathered(work, "nothing is moved there")
        require_proportions(masks.shape[1:3], self.item_shape_)
        editor = self.model_.editor
        parts = blocks(len(masks), masks[0].size)
        return np.concatenate(
            [editor.move_mask(masks[rows], amounts[rows], fill) for rows in parts]
        )

    def move_points(
        self,
        points: ArrayLike,
        strengths: Strengths,
        size: tuple[int, int] | None = None,
        *,
        images: Any = None,
    ) -> np.ndarray:
        """Move (n, p, 2) points, given as (x, y) pixels of images of `size` (h, w)."""
        places = np.asarray(points, float)
        if places.ndim != 3 or places.shape[2] != 2:
            raise ValueError(f"expected points of shape (n, p, 2), got {places.shape}")
        sides = self.item_shape_[:2] if size is None else tuple(size)
        amounts = as_strengths(strengths, self.names_, len(places))
        if self._needs(images):

            def work(own: Group) -> np.ndarray:
                by = amounts[own.rows] * own.is_found
                return own.laid.move_points(places[own.rows], by, own.images.shape[1:3])

            return self._batch(images, len(places)).gathered(work, "nothing is moved there")
        require_proportions(sides, self.item_shape_)
        return self.model_.editor.move_points(places, amounts, sides)

    def steer(self, x: ArrayLike | PathLike, labels: ArrayLike, name: str = "steered") -> Self:
        """Return a model with one more transformation, which raises a label and adds its look.

        Labels are numbers, or two classes of which the later in the alphabet is the high end.
        """
        batch = self._batch(x)
        as_labels(labels, len(batch))  # a mistake is told before the search
        images, found = batch.items("those are left out")
        if not found.any():
            raise ValueError("none of the images shows what the model was learned from")
        numbers, ends = as_labels(np.asarray(labels, object)[found], found.sum())
        known = ~np.isnan(numbers)
        images, white = images[np.flatnonzero(found)[known]], self.model_.preprocessor.white
        steered = copy(self)
        steered.model_ = self.model_.steered_by(images, white, numbers[known], name, ends)
        return steered.rename({})  # which refuses a name that is taken

    def rename(self, names: Mapping[Key, str]) -> Self:
        """Give transformations your own names, which `save` keeps."""
        self.model_ = self._fitted.named(names)
        return self

    def tangents(self, x: ArrayLike) -> np.ndarray:
        """Return the derivative of the unclipped `move` at strength 0: (n, K, *image_shape)."""
        images = as_numbers(x).astype(float)
        steps = TANGENT_STEP * np.eye(len(self.names_))
        moved = partial(self._unsearching().move, images, clip=False)
        changes = [moved(step) - moved(-step) for step in steps]
        return np.stack(changes, axis=1) / (2 * TANGENT_STEP)

    def strengths(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Return the (n, K) strengths of the learned transformations from each x[i] to y[i]."""
        starts, before = self._features_and_casts(x)
        ends, after = self._features_and_casts(y)
        if len(starts) != len(ends):
            raise ValueError(f"x and y must be as many images, got {len(starts)} and {len(ends)}")
        model = self.model_
        both = np.arange(len(starts)).repeat(2).reshape(-1, 2)
        amounts = registration.strengths(model.fitted, starts, ends, both, PAIR_ROUNDS)
        return np.c_[amounts, after - before] @ model.unmixing * ~model.steered

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """Return the share of X's squared nearest-neighbour differences that is explained.

        It is taken on what the fit sees, and always grows with K.
        """
        features = self._features(X)
        graph = neighbor_graph(coordinates.compared(features), 1)
        pairs = (features[graph.items], features[graph.neighbors[:, 0]])
        return registration.explained(self.model_.fitted, *pairs)

    @classmethod
    def from_file(cls, arrays: Arrays, header: Header) -> Self:
        return cls.from_model(WarpModel.from_file(arrays, header))

    @property
    def n_iter_(self) -> int:
        """The number of steps of the longest convex stage."""
        return self.certificate_.n_steps if self.certificate_ else 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = self.image_shape is not None
        tags.input_tags.three_d_array = tags.input_tags.positive_only = True
        return tags

    def as_framed(self) -> Self:
        return copy(self).set_params(place=False)

    def in_frame(self, x: Any) -> tuple[Self, Any]:
        learner = self._unsearching()
        if not learner.place:
            return learner, learner._read(x)
        items = learner._batch(x).items(AS_IT_LIES)[0].reshape(-1, *self.item_shape_)
        return self.as_framed(), replace(x, images=items) if isinstance(x, Dataset) else items

    def _unsearching(self) -> Self:
        return self if self._fitted.aligner else self.as_framed()

    def _needs(self, images: Any) -> bool:
        if images is None and self.place and self._fitted.aligner:
            raise ValueError("this model aligns each image, so pass images= too")
        return images is not None

    def _batch(self, x: Any, count: int | None = None) -> Batch:
        """Check the images, and that there are `count` of them, if that is given."""
        self._check_columns(x)
        placer = Placer(self.model_, self.place, str(self.weights), self._moving_device)
        if isinstance(x, str | os.PathLike):
            x = files_at_own_size(placer, Path(x).expanduser()) or self._read(x)
        elif self.image_shape and not isinstance(x, list | tuple):
            self._check_rows(as_numbers(x))
        batch = Batch(placer, x)
        if count not in (None, len(batch)):
            raise ValueError(f"expected {count} images, one for each, got {len(batch)}")
        return batch

    def _check_rows(self, array: np.ndarray) -> None:
        if array.ndim == 2 and array.shape[1] != self.n_features_in_ and self.image_shape:
            raise self._wrong_size(array.shape[1:], self.item_shape_)

    def at_working_size(self, items: np.ndarray) -> np.ndarray:
        return at_size(items, working_size(items.shape[1:], self.max_side))

    def at_display_size(self, items: np.ndarray, side: int = SMOOTH_SIDE) -> np.ndarray:
        return enlarged(items, side)

    def scored_rows(self, items: np.ndarray) -> np.ndarray:
        images = items.reshape(len(items), *image_axes(self.item_shape_))
        features = self.model_.features(images, self.model_.preprocessor.white)
        plane = BRIGHTNESS if set(self.kinds_) <= {"light", "colour"} else SHAPE
        return features[..., plane].reshape(len(items), -1)

    def search_axes(self, rows: np.ndarray) -> np.ndarray:
        return coordinates.sketch_axes(rows)

    def places(self, items: np.ndarray) -> np.ndarray:
        return self._unsearching().transform(items)

    def for_checking(self) -> Self:
        learned = Counter(kind for kind in self.kinds_ if kind != STEERED)
        return super().for_checking().set_params(kinds=dict(learned), align=False)

    def _settings(self) -> WarpSettings:
        given = self.get_params()
        return WarpSettings.parse({key: given[key] for key in given.keys() - PLACING})

    def _fit(self, items: Items, indices: np.ndarray | None, settings: WarpSettings) -> WarpModel:
        return run(Fit(items, settings, indices=indices), STAGES)

    def _embed(self, x: ArrayLike, method: str) -> np.ndarray:
        features, casts = self._features_and_casts(x)
        places = coordinates.embed(self.model_.fitted, features, method)
        return np.c_[places, casts - casts.mean(axis=0)] @ self.model_.unmixing

    def _checked(self, x: ArrayLike) -> tuple[np.ndarray, float]:
        """Return (n, H, W, c) images, and the value of white in their units."""
        self._check_columns(x)
        self._check_rows(array := as_numbers(x))
        images = as_images(array, self.item_shape_)
        return images, self.model_.white_of(images)

    def _features(self, x: ArrayLike) -> np.ndarray:
        learner, x = self.in_frame(x)
        return learner.model_.features(*learner._checked(x))

    def _features_and_casts(self, x: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        learner, x = self.in_frame(x)
        images = learner._checked(x)
        return learner.model_.features(*images), learner.model_.casts(*images)
