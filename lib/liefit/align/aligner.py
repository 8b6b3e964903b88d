"""The estimator that aligns a collection: it checks its input, and carries annotations."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from liefit.align import annotating, schema
from liefit.align.alignment import Alignment, place_of
from liefit.align.frames import WORKING_SIDE, Thumbnail, centre_of
from liefit.align.model import AlignerModel
from liefit.align.modes import Modes
from liefit.align.pretrained import MODEL
from liefit.align.settings import AlignerSettings
from liefit.align.views import View, views_of
from liefit.io import storage
from liefit.io.collection import Collection
from liefit.io.dataset import Box
from liefit.io.names import Names
from liefit.io.pickling import PickledAsFile
from liefit.io.reading import open_pictures

OUTSIDE = 1.0  # pixels by which a point may lie beyond its picture, as conventions differ by one
Key = int | str


@dataclass(eq=False, repr=False)
class Aligner(PickledAsFile, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):
    """Brings pictures of one kind of thing onto a common template, with no training.

    Pictures are a path, a dataset, an array, or a list of arrays or of files, at any sizes.

    Args:
        warp: "shift", "rigid", "similarity", "affine" or "smooth".
        rotation: The largest turn to search, in degrees. "auto" follows how far most pictures turn.
        mirror: Whether a picture may be flipped.
        features: "edges"; "pretrained", for photographs with backgrounds; or a function from an
            image to an (h, w, c) map of features.
        reference: A picture, or the name or place of one, whose frame and shape the template takes.
        crop: The part that matters: left, top, right and bottom, as shares of the template.
        device: "cpu", "gpu", or "auto" for a GPU if one works.
        random_state: A seed, which chooses the 100 pictures of the template out of more.
        weights: For "pretrained": a name on the model hub, or a folder.
    """

    warp: str = "smooth"
    rotation: float | str = "auto"
    mirror: bool = False
    features: str | Callable[[np.ndarray], Any] = "edges"
    reference: Any = None
    crop: Box | None = None
    device: str = "auto"
    random_state: int | None = 0
    _: KW_ONLY
    weights: storage.PathLike = MODEL

    def fit(self, X: Any, y: Any = None) -> Self:
        """Make a template from two or more pictures. `y` is ignored."""
        settings = self._settings()
        if len(pictures := open_pictures(X)) < 2:
            raise ValueError(
                f"two or more pictures are needed, and there is only {pictures.names[0]!r}"
            )
        self.model_ = AlignerModel.from_pictures(pictures, settings, self._reference(pictures))
        return self

    def align(self, images: Any) -> Alignment:
        """Align pictures to the fitted template, which stays as it is."""
        return self._fitted.align(open_pictures(images))[0]

    def transform(self, X: Any) -> np.ndarray:
        """Return the pictures on the template, as one (n, H, W[, c]) array."""
        pictures = open_pictures(X)
        return self.align(pictures).to_template(pictures)

    def annotate(
        self,
        images: Any,
        points: Mapping[Key, ArrayLike] | None = None,
        masks: Mapping[Key, ArrayLike] | None = None,
        *,
        return_doubts: bool = False,
    ) -> Any:
        """Annotations for every picture, from those of a few, given by place or by name.

        (p, 2) `points`, with NaN for a missing one, give (n, p, 2). `return_doubts` adds (n, p)
        rough errors in pixels, by which to choose those to check. `masks` give a list.
        """
        if bool(points) == bool(masks):
            raise ValueError("give points or masks, of one picture or more")
        if masks:
            return list(self.masks(images, masks))
        pictures = open_pictures(images)
        alignment, views = self._fitted.align(pictures)
        given = _checked_points(alignment, points or {})
        places = (
            alignment[list(given)].points_to_template(list(given.values())).reshape(-1, 2).T[::-1]
        )
        refined, thumbnails = self._focused(pictures, alignment, views, places)
        results = annotating.carry_points(refined, alignment, thumbnails, given)
        return results if return_doubts else results[0]

    def masks(self, images: Any, masks: Mapping[Key, ArrayLike]) -> Iterator[np.ndarray]:
        """As `annotate`, one picture at a time."""
        pictures = open_pictures(images)
        alignment, views = self._fitted.align(pictures)
        given = {alignment.index(key): np.asarray(mask) for key, mask in masks.items()}
        for index, mask in given.items():
            alignment.require_size(index, np.atleast_2d(mask).shape, "the mask")
        if len({mask.shape[2:] for mask in given.values()}) > 1:
            raise ValueError("the masks must all have the same channels")
        marked = alignment[list(given)].to_template(list(given.values()), labels=True)
        places = np.array(np.nonzero(marked.reshape(*marked.shape[:3], -1).any(axis=(0, 3))))
        if places.size:
            alignment = self._focused(pictures, alignment, views, places)[0]
        return (annotating.carry_mask(alignment, given, index) for index in range(len(alignment)))

    def shape_scores(self, alignment: Alignment | None = None) -> pd.DataFrame:
        """Return each picture's score on each of `modes_`. By default they are the fitted ones."""
        alignment = self.alignment_ if alignment is None else alignment
        table = pd.DataFrame(self.modes_.scores(alignment.warps)).add_prefix("mode_")
        return pd.DataFrame({"name": alignment.names}).join(table)

    def save(self, path: storage.PathLike) -> None:
        """Write a file for `liefit.load`."""
        check_is_fitted(self, "model_")
        storage.write(path, *self.to_file(), compress=True)

    def to_file(self) -> tuple[storage.Arrays, storage.Header]:
        arrays, header = schema.to_file(self.model_)
        return arrays, header | {"format": schema.FORMAT, "class": "Aligner"}

    @classmethod
    def from_file(cls, arrays: storage.Arrays, header: storage.Header) -> Self:
        return cls.from_model(schema.from_file(arrays, header))

    @classmethod
    def from_model(cls, model: AlignerModel) -> Self:
        aligner = cls(**dict(model.settings))
        aligner.model_ = model
        return aligner

    @property
    def template_(self) -> np.ndarray:
        """The mean of the aligned pictures that belong: in arrays' units, or from 0 to 1."""
        return self._fitted.image.astype(np.float32) * np.float32(self.model_.white)

    @property
    def alignment_(self) -> Alignment:
        """The alignment of the fitted pictures, in their order."""
        return self._fitted.fitted

    @property
    def modes_(self) -> Modes:
        """The shape modes, with their `shares` of the variance, and `moved(image, k, strength)`."""
        return self._fitted.modes

    @property
    def _fitted(self) -> AlignerModel:
        """The model, with the present `features`, `weights` and `device`."""
        check_is_fitted(self, "model_")
        return replace(self.model_, settings=self._settings())

    def _settings(self) -> AlignerSettings:
        return AlignerSettings.parse(
            {name: getattr(self, name) for name in AlignerSettings.model_fields}
        )

    def _reference(self, pictures: Collection) -> int | Collection | None:
        given = self.reference
        if isinstance(given, int | np.integer):
            if not -len(pictures) <= given < len(pictures):
                raise ValueError(f"reference is {given}, and there are {len(pictures)} pictures")
            return int(given) % len(pictures)
        if isinstance(given, str | os.PathLike):
            named = Names(pictures.names).find(os.fspath(given))
            if not os.path.isfile(given) or (named and pictures.holds(named[0], given)):
                return place_of(given, pictures.names)
        return None if given is None else open_pictures([given])

    def _focused(
        self, pictures: Collection, alignment: Alignment, views: list[View], places: np.ndarray
    ) -> tuple[Alignment, list[Thumbnail]]:
        """With warps that are refined around (2, p) places of the template."""
        settings = self._settings()
        frame = annotating.focus_on(places, alignment.template_size)
        zoom = max(alignment.template_size) / max(frame.sides)
        if alignment.sizes.max() > WORKING_SIDE and zoom > 1.5:
            views = views_of(pictures, settings, round(WORKING_SIDE * zoom / 1.5), described=False)
        thumbnails = [view.thumbnail for view in views]
        if len(alignment) > 1:
            alignment = annotating.refined(
                alignment, thumbnails, frame, settings.warp, settings.device
            )
        return alignment, thumbnails


def _checked_points(alignment: Alignment, points: Mapping[Key, ArrayLike]) -> dict[int, np.ndarray]:
    given = {}
    for key, listed in points.items():
        if isinstance(key, int | np.integer) and not -len(alignment) <= key < len(alignment):
            raise ValueError(f"points are given for picture {key}, and there are {len(alignment)}")
        given[index := alignment.index(key)] = at = np.array(listed, float)
        name = alignment.names[index]
        if at.ndim != 2 or at.shape != (len(next(iter(given.values()))), 2):
            raise ValueError(
                f"each picture needs as many (x, y) points; those of {name} are {at.shape}"
            )
        at[np.isnan(at).any(axis=1)] = np.nan
        height, width = alignment.sizes[index]
        beyond = np.abs(at - centre_of((width, height))) > np.array([width, height]) / 2 + OUTSIDE
        for k in np.flatnonzero(beyond.any(axis=1)):
            raise ValueError(
                f"point {k + 1} of {name}, at ({at[k, 0]:g}, {at[k, 1]:g}), lies outside that "
                f"picture, which is {width} × {height}"
            )
    if np.isnan(list(given.values())).all():
        raise ValueError("every point is missing")
    return given
