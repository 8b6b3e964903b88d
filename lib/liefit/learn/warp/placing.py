"""Says where a model lies on each picture: as the picture is framed, or where its thing is."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from liefit.align.describing import network_describer
from liefit.align.frames import Frame
from liefit.align.kinds import listed
from liefit.backend.streaming import spaced
from liefit.imaging.sampling import WHOLE
from liefit.imaging.weights import MODEL, Unavailable
from liefit.io.collection import Collection
from liefit.learn.warp.aligning import aligned_spots
from liefit.learn.warp.finding import LEAST_MERIT, Finder, thumbnail_of
from liefit.learn.warp.inputs import has_proportions, require_proportions
from liefit.learn.warp.laid import Laid
from liefit.learn.warp.model import WarpModel
from liefit.learn.warp.outline import Outline
from liefit.learn.warp.spots import Size, Spot

LEAST_READ = 0.3  # of an image that is much wider or taller than the model's
# Fits are shares of the typical fit of the model's own averages, and distances are shares of the
# side of its crop. All are tuned on faces.
SURE_FIT = 0.7  # of a picture as it lies, from which it is framed with no further look
ODD_FIT = 0.45  # the same, once a search has found nothing better
LEAST_FIT = 0.3  # of a picture at a pose that the network found
FRAMED_MERIT = 0.1  # of a match that only confirms the frame
NEAR = 0.07  # from the frame to the best pose by edges, in a picture that is framed
NEAR_MATCH = 0.1  # and to a match by the network
N_DESCRIBED = 4  # of the model's averages
MOST_NAMED = 20


@dataclass(frozen=True)
class Placer:
    model: WarpModel
    place: bool = True  # if not, the model lies on the middle of every picture
    weights: str = MODEL
    device: str = "auto"

    @property
    def searches(self) -> bool:
        """Whether pictures may have any proportions, and may turn out not to show the thing."""
        return self.place and bool(self.model.aligner or self.model.outline)

    def spots(self, images: np.ndarray, white: float) -> Sequence[Spot | None]:
        """Return where the model lies on each (H, W, c) image, or None if nowhere."""
        if self.place and self.model.aligner:
            return aligned_spots(self.model.aligner, Collection.from_arrays(images))
        if not (self.place and (outline := self.model.outline)):
            return [as_it_lies(images.shape[1:3], self.model.item_shape)] * len(images)
        middle = _middle(images.shape[1:3], self.model.item_shape)
        model, seen = Laid(self.model, middle).framed(images)
        fits = model.likeness(seen, white)
        return [
            middle if fit >= SURE_FIT else self._searched(image, outline, middle, fit)
            for image, fit in zip(images, fits, strict=True)
        ]

    def _searched(
        self, image: np.ndarray, outline: Outline, middle: Spot, first_fit: float
    ) -> Spot | None:
        size, item_size = image.shape[:2], self.model.item_shape[:2]
        thumbnail = thumbnail_of(image)
        framed = middle.matrix(item_size, size)
        pose, fit = outline.registered(thumbnail, framed)
        distance = outline.distance(framed, pose)
        is_alike = middle.box == WHOLE  # other proportions speak against its being framed
        # The farther a pose has strayed, the more of its fit is chance.
        if is_alike and distance < NEAR and fit >= 0.2 + 4 * distance:
            return middle
        if distance < NEAR / 2 and fit >= SURE_FIT:
            return middle

        for guess in self._finder.guesses(thumbnail) if self._finder else ():
            is_near = outline.distance(framed, guess.pose) < NEAR_MATCH
            if is_alike and is_near and guess.merit >= FRAMED_MERIT:
                return middle
            if guess.merit >= LEAST_MERIT:
                pose, fit = outline.registered(thumbnail, guess.pose)
                if fit >= LEAST_FIT:
                    return Spot.from_pose(pose, Frame.covering(item_size), size)
        return middle if is_alike and first_fit >= ODD_FIT else None

    @cached_property
    def _finder(self) -> Finder | None:
        assert self.model.reference and self.model.outline
        try:
            describe = network_describer(self.weights, self.device)
        except Unavailable as error:
            warnings.warn(
                f"Pictures that are not framed like the training images cannot be searched, since "
                f"{error}. Connect once, or give --weights a folder with {MODEL}'s weights.",
                stacklevel=1,
            )
            return None
        averages = spaced(self.model.reference.templates[..., -1], N_DESCRIBED)
        outline = self.model.outline
        return Finder.from_shades(averages, outline.frame, outline.strength_at, describe)


def as_it_lies(size: Size, item_shape: Size) -> Spot:
    """Return the part of a picture that a fit would have read, unless that is too little."""
    shares = np.divide(item_shape[:2], size)
    if shares.min() < LEAST_READ * shares.max():
        require_proportions(size, item_shape)
    if not has_proportions(size, item_shape):
        warnings.warn("On images of other proportions, the model lies on the middle.", stacklevel=1)
    return _middle(size, item_shape)


def not_found(names: Sequence[str], outcome: str) -> str:
    named = listed(names, MOST_NAMED)
    return f"What the model was learned from is not found in {named}; {outcome}."


def _middle(size: Size, item_shape: Size) -> Spot:
    return Spot() if has_proportions(size, item_shape) else Spot.middle(size, item_shape)
