"""The estimator that aligns a collection: it checks its input, and carries annotations."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from liefit.align import schema
from liefit.align.alignment import Alignment, place_of
from liefit.align.annotate.proposing import propose_masks, propose_points
from liefit.align.annotate.verdict import warnings_about
from liefit.align.images import Images
from liefit.align.model import AlignerModel
from liefit.align.modes import Modes
from liefit.align.settings import AlignerSettings
from liefit.imaging.weights import MODEL
from liefit.io import storage
from liefit.io.collection import Collection
from liefit.io.dataset import Box
from liefit.io.names import Names
from liefit.io.nearby import with_files
from liefit.io.pickling import PickledAsFile
from liefit.io.reading import open_pictures

Key = int | str


@dataclass(eq=False, repr=False)
class Aligner(PickledAsFile, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):
    """Brings pictures of one kind of thing onto a common template, with no training.

    Pictures are a path, a dataset, an array, or a list of arrays or of files, at any sizes.

    Args:
        warp: "shift", "rigid", "similarity", "affine" or "smooth".
        rotation: The largest turn to search, in degrees. "auto" follows how far most pictures turn.
        mirror: Whether a picture may be flipped. "auto" flips it only where that is clearly right.
        features: "edges"; "pretrained", for the network; or a function from an image to an
            (h, w, c) map. "auto" annotates by the network, and aligns by it where edges fail.
        reference: A picture, or the name or place of one, whose frame and shape the template takes.
        crop: The part that matters: left, top, right and bottom, as shares of the template.
        device: "cpu", "gpu", or "auto" for a GPU if one works.
        random_state: A seed, which chooses the 100 pictures of the template out of more.
        weights: Of the network: a name on the model hub, or a folder.
    """

    warp: str = "smooth"
    rotation: float | str = "auto"
    mirror: bool | str = "auto"
    features: str | Callable[[np.ndarray], Any] = "auto"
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
        if not self.model_.has_common_shape:
            advice = (
                "Try features='auto'." if self.features == "edges" else "Align each kind apart."
            )
            warnings.warn(
                f"These pictures show no common shape: their median fit is "
                f"{np.median(self.alignment_.fits):.2f}, so the template and the poses may mean "
                f"nothing. {advice}",
                stacklevel=2,
            )
        return self

    def align(self, images: Any) -> Alignment:
        """Align pictures to the fitted template, which stays as it is."""
        return self._fitted.align(open_pictures(images))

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
        """Annotate every picture from a few, which are given by place or by name. It needs no fit.

        (p, 2) `points`, with NaN for a missing one, give (n, p, 2). `return_doubts` adds the (n, p)
        estimated errors in pixels. `masks` give a list. A picture in which the thing is not found
        gets NaN or a blank mask, and a warning.
        """
        if bool(points) == bool(masks):
            raise ValueError("give points or masks, of one picture or more")
        if masks:
            return list(self.masks(images, masks))
        pictures, count, given = _by_index(open_pictures(images), points or {})
        proposals = propose_points(Images(pictures), given, *self._for_annotating())
        for alert in warnings_about(proposals, pictures.names):
            warnings.warn(alert, stacklevel=2)
        results = proposals.points[:count], proposals.errors[:count]
        return results if return_doubts else results[0]

    def masks(self, images: Any, masks: Mapping[Key, ArrayLike]) -> Iterator[np.ndarray]:
        """As `annotate`, but make one picture's mask at a time."""
        pictures, count, given = _by_index(open_pictures(images), masks)
        proposals = propose_masks(Images(pictures), given, *self._for_annotating())
        for alert in warnings_about(proposals, pictures.names):
            warnings.warn(alert, stacklevel=2)
        return (proposals.palette.painted(proposals.numbers(index)) for index in range(count))

    def shape_scores(self, alignment: Alignment | None = None) -> pd.DataFrame:
        """Return each picture's score on each of `modes_`. By default they are the fitted ones."""
        alignment = self.alignment_ if alignment is None else alignment
        table = pd.DataFrame(self.modes_.scores(alignment.square_warps)).add_prefix("mode_")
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
        if isinstance(given, int | np.integer | str | os.PathLike):
            index = _place_among(pictures, given, "reference is")
            return open_pictures([given]) if index is None else index
        return None if given is None else open_pictures([given])

    def _for_annotating(self) -> tuple[AlignerSettings, AlignerModel | None]:
        return self._settings(), self._fitted if hasattr(self, "model_") else None


def _by_index(
    pictures: Collection, annotations: Mapping[Key, ArrayLike]
) -> tuple[Collection, int, dict[int, ArrayLike]]:
    """Return the pictures with any annotated files from elsewhere, their own count, and the rest.

    The annotations are then keyed by their pictures' places.
    """
    count = len(pictures)
    given = {}
    for key, annotation in annotations.items():
        index = _place_among(pictures, key, "an annotation is given for picture")
        if index is None:
            index = len(pictures)
            pictures = with_files(pictures, [(os.fspath(key), Path(key))])  # type: ignore[arg-type]
        given[index] = annotation
    return pictures, count, given


def _place_among(pictures: Collection, key: Any, what: str) -> int | None:
    """Return the place of a picture that is given by place or by name, or None for another file."""
    if isinstance(key, int | np.integer):
        if not -len(pictures) <= key < len(pictures):
            raise ValueError(f"{what} {key}, and there are {len(pictures)} pictures")
        return int(key) % len(pictures)
    named = Names(pictures.names).find(os.fspath(key))
    if not os.path.isfile(key) or (named and pictures.holds(named[0], key)):
        return place_of(key, pictures.names)
    return None
