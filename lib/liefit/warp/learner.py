"""The estimator for images: it checks its input, and runs the stages."""

import os
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from liefit.backend import blocks
from liefit.data.dataset import Dataset
from liefit.data.items import as_items, as_numbers, as_pairs
from liefit.data.storage import Arrays, Header, PathLike
from liefit.fitting.estimator import Learner
from liefit.fitting.stages import run
from liefit.pairs.neighbors import neighbor_graph
from liefit.solvers.certificate import Certificate
from liefit.warp import alignment, coordinates
from liefit.warp.editor import CLEAN
from liefit.warp.inputs import as_images, as_labels, as_strengths, require_proportions
from liefit.warp.model import WarpModel
from liefit.warp.names import index_of, renamed
from liefit.warp.settings import WarpSettings, reading_side
from liefit.warp.stages import PAIR_ROUNDS, STAGES, Fit

TANGENT_STEP = 1e-3
Key = int | str
Strengths = ArrayLike | Mapping[Key, ArrayLike]


class WarpLearner(Learner):
    """Learns smooth fields of motion, light, thickness and blur that relate unlabelled images.

    Its methods take a batch of images, (n, h, w) or (n, h, w, c), at any size with the training
    images' proportions, in units of 1, 255 or 65,535. They return floats at that size, in those
    units. A strength is in deviations of the training images.

    Args:
        n_transformations: K, where `kinds` is "auto".
        kinds: "auto", or counts such as {"motion": 8, "light": 3, "thickness": 1, "blur": 1}.
        max_side: The working size. Larger images are scaled down for the fit alone.
        crop: Where to learn: left, top, right and bottom, as shares of the image.
        device: "cpu", "gpu", or "auto" for a GPU if one works.
        random_state: A seed, or None.
        image_shape: (h, w) or (h, w, c), for images given as flat rows.
        penalty, tol, max_iter, max_rank, search: As for `TransformationLearner`.
        n_reference: The most averages of training images kept for `transform`. 0 keeps none.
        checkpoint: A file for the solver's progress, from which the same fit resumes.
        verbose: Whether to show progress.
    """

    model_: WarpModel

    def __init__(
        self,
        n_transformations: int = 12,
        kinds: str | dict[str, int] = "auto",
        max_side: int = 48,
        crop: tuple[float, float, float, float] | None = None,
        device: str = "auto",
        random_state: int | None = 0,
        *,
        image_shape: tuple[int, ...] | None = None,
        penalty: float | str = "auto",
        tol: float | None = None,
        max_iter: int = 500,
        max_rank: int = 64,
        search: str = "auto",
        n_reference: int = 1000,
        checkpoint: PathLike | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_transformations = n_transformations
        self.kinds = kinds
        self.max_side = max_side
        self.crop = crop
        self.device = device
        self.random_state = random_state
        self.image_shape = image_shape
        self.penalty = penalty
        self.tol = tol
        self.max_iter = max_iter
        self.max_rank = max_rank
        self.search = search
        self.n_reference = n_reference
        self.checkpoint = checkpoint
        self.verbose = verbose

    def fit(self, X: ArrayLike | Dataset | PathLike, y: Any = None) -> Self:
        """Learn from images, or from a path that `read_dataset` takes. `y` is ignored."""
        settings = WarpSettings.parse(self.get_params())
        if isinstance(X, str | os.PathLike):
            from liefit.data.reading import read_dataset

            X = read_dataset(X, max_side=reading_side(settings), image_shape=settings.image_shape)
        pairs = X.pairs if isinstance(X, Dataset) else None
        self.model_ = run(Fit(as_items(X, settings.image_shape), settings, indices=pairs), STAGES)
        self._note_columns(X)
        if isinstance(X, Dataset):
            self.model_ = replace(self.model_, preparation=asdict(X.preparation))
        return self

    def fit_pairs(self, before: ArrayLike, after: ArrayLike) -> Self:
        """Learn from given pairs. Each transformation points from before to after."""
        settings = WarpSettings.parse(self.get_params())
        items, indices = as_pairs(before, after, settings.image_shape)
        self.model_ = run(Fit(items, settings, indices=indices), STAGES)
        return self

    def apply(
        self, x: ArrayLike, k: Key, strength: ArrayLike, *, look: bool | None = None,
        clip: bool = True,
    ) -> np.ndarray:  # fmt: skip
        """`x` moved along one transformation, by one strength or by one for each image."""
        return self.move(x, {index_of(k, self.names_): strength}, look=look, clip=clip)

    def move(
        self, x: ArrayLike, strengths: Strengths, *, look: bool | None = None, clip: bool = True
    ) -> np.ndarray:
        """`x` moved by (K,) or (n, K) strengths, or by {name: strength}.

        `look` adds the appearance that goes with each; by default only steered ones have theirs.
        `clip` keeps the result between black and white.
        """
        images, white = self._checked(x)
        amounts = as_strengths(strengths, self.names_, len(images))
        device = "cpu" if self.device == "cpu" else "auto"  # a GPU's model also works without one
        moved = self.model_.move(images, white, amounts, look, clip, device)
        return moved.reshape(np.shape(getattr(x, "images", x)))

    def transform(self, X: ArrayLike) -> np.ndarray:
        """(n, K) coordinates, each image on its own."""
        return self._fitted.place(*self._checked(X))

    def normalize(self, x: ArrayLike, only: Key | Sequence[Key] | None = None) -> np.ndarray:
        """`x` with every learned factor, or only those named, brought to the average."""
        keys = [only] if isinstance(only, str | int | np.integer) else only
        return self.move(x, self._fitted.undoing(*self._checked(x), keys))

    def move_mask(self, masks: ArrayLike, strengths: Strengths) -> np.ndarray:
        """(n, h, w) or (n, h, w, c) labels after the motion alone, in their own type."""
        masks = np.asarray(masks)
        if masks.ndim not in (3, 4):
            raise ValueError(f"expected masks of shape (n, h, w), got {masks.shape}")
        require_proportions(masks.shape[1:3], self.item_shape_)
        amounts = as_strengths(strengths, self.names_, len(masks))
        editor = self.model_.editor
        return np.concatenate(
            [editor.move_mask(masks[r], amounts[r]) for r in blocks(len(masks), masks[0].size)]
        )

    def move_points(
        self, points: ArrayLike, strengths: Strengths, size: tuple[int, int] | None = None
    ) -> np.ndarray:
        """Where the motion takes (n, p, 2) points, as (x, y) pixels of images of `size` (h, w)."""
        places = np.asarray(points, float)
        if places.ndim != 3 or places.shape[2] != 2:
            raise ValueError(f"expected points of shape (n, p, 2), got {places.shape}")
        sides = self.item_shape_[:2] if size is None else tuple(size)
        require_proportions(sides, self.item_shape_)
        amounts = as_strengths(strengths, self.names_, len(places))
        return self.model_.editor.move_points(places, amounts, sides)

    def steer(self, x: ArrayLike, labels: ArrayLike, name: str = "steered") -> Self:
        """A new model with one more transformation, which raises the label and has its look on.

        Labels are numbers, or two classes of which the later in the alphabet is the high end.
        """
        images, white = self._checked(x)
        numbers, ends = as_labels(labels, len(images))
        known = ~np.isnan(numbers)
        steered = copy(self)
        steered.model_ = self.model_.steered_by(images[known], white, numbers[known], name, ends)
        return steered.rename({})

    def rename(self, names: Mapping[Key, str]) -> Self:
        """Give transformations your own names, which `save` keeps."""
        self.model_ = replace(self.model_, names=renamed(self.names_, names))
        return self

    def augment(
        self, x: ArrayLike, strength: float = 1.0,
        random_state: int | np.random.Generator | None = None,
    ) -> np.ndarray:  # fmt: skip
        """A variation of each image along the learned factors: normal strengths, cut at ±2.5."""
        learned = ~self._fitted.steered
        draws = np.random.default_rng(random_state).standard_normal(
            (len(as_numbers(x)), len(learned))
        )
        return self.move(x, np.clip(strength * draws, -CLEAN, CLEAN) * learned)

    def tangents(self, x: ArrayLike) -> np.ndarray:
        """(n, K, *image_shape): the derivative of the unclipped `move` at strength 0."""
        images = as_numbers(x).astype(float)
        steps = TANGENT_STEP * np.eye(len(self.names_))
        changes = [
            self.move(images, s, clip=False) - self.move(images, -s, clip=False) for s in steps
        ]
        return np.stack(changes, axis=1) / (2 * TANGENT_STEP)

    def strengths(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """(n, K): how far along each learned transformation y[i] lies from x[i]."""
        starts, ends = (self._views(side) for side in (x, y))
        if len(starts) != len(ends):
            raise ValueError(f"x and y must be as many images, got {len(starts)} and {len(ends)}")
        model = self.model_
        both = np.arange(len(starts)).repeat(2).reshape(-1, 2)
        found = alignment.strengths(model.fitted, starts, ends, both, PAIR_ROUNDS)
        return found @ model.reading * ~model.steered

    def embed(self, x: ArrayLike, method: str = "graph") -> np.ndarray:
        """(n, K) coordinates from the strengths between neighbours in `x`, by "graph" or "tree"."""
        return coordinates.embed(self._fitted.fitted, self._views(x), method) @ self.model_.reading

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """The share of X's squared nearest-neighbour differences that the tangents explain.

        It is taken on what the fit sees, and always grows with K.
        """
        views = self._views(X)
        graph = neighbor_graph(coordinates.compared(views), 1)
        return alignment.explained(
            self.model_.fitted, views[graph.items], views[graph.neighbors[:, 0]]
        )

    @classmethod
    def from_file(cls, arrays: Arrays, header: Header) -> Self:
        return cls.from_model(WarpModel.from_file(arrays, header))

    @property
    def names_(self) -> list[str]:
        """What each transformation does, with both its ends. Assign a list, or use `rename`."""
        return list(self._fitted.names)

    @names_.setter
    def names_(self, names: Sequence[str]) -> None:
        if len(names) != (count := len(self._fitted.names)):
            raise ValueError(f"the names must be {count} different words, got {list(names)}")
        self.rename(dict(enumerate(names)))

    @property
    def kinds_(self) -> list[str]:
        """Of each transformation: "motion", "light", "thickness", "blur" or "steered"."""
        return list(self._fitted.kinds)

    @property
    def certificate_(self) -> Certificate | None:
        """Of the convex stages of motion and light, before the polish. Other kinds need none."""
        return Certificate.of_all(list(self._fitted.certificates.values()))

    @property
    def n_iter_(self) -> int:
        """Steps of the longest convex stage."""
        return self.certificate_.n_steps if self.certificate_ else 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = self.image_shape is not None
        tags.input_tags.three_d_array = tags.input_tags.positive_only = True
        return tags

    def _checked(self, x: ArrayLike) -> tuple[np.ndarray, float]:
        """(n, H, W, c), and white in their units."""
        self._check_columns(x)
        array = as_numbers(x)
        if array.ndim == 2 and array.shape[1] != self.n_features_in_ and self.image_shape:
            raise self._wrong_size(array.shape[1:], self.item_shape_)
        images = as_images(array, self.item_shape_)
        return images, self.model_.lens.white_of(images)

    def _views(self, x: ArrayLike) -> np.ndarray:
        return self._fitted.views(*self._checked(x))
