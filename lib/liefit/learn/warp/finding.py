"""Finds a model's thing anywhere in a picture, by the pretrained network and the model's averages.

A model holds only small grey averages. Their descriptors are enough to match a photograph's.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from PIL import Image

from liefit.align.describing import Describer
from liefit.align.frames import Frame, Thumbnail
from liefit.align.matching import (
    DEEP_CHANNELS,
    Match,
    Matcher,
    Probe,
    mean_descriptor,
    turned_windows,
    unit_vectors,
)
from liefit.align.windows import Window
from liefit.backend.threads import for_each
from liefit.imaging import tones
from liefit.imaging.network import PATCH

SEARCH_SIDE = 1024  # pixels of the copy in which the thing is looked for
LEAST_MERIT = 0.15  # of a true match; photographs without a face reach about 0.1
PROBE_PATCHES = 11  # along the frame's longer side
TOLERANCE = 0.12  # of the frame's side, by which a match may miss
USUAL_SHARE = 0.4  # of a window's side, which the thing is first taken to fill
CLOSE_SIDE = 1.5  # of the frame's, for a second look
CLOSE_PATCHES = 225
TILE_SIDE = 0.55  # of the picture's longer side
Weigher = Callable[[np.ndarray], np.ndarray]  # how much each of the frame's (m, 2) places counts


@dataclass(frozen=True)
class Finder:
    describe: Describer
    frame: Frame
    probes: list[Probe]  # the upright one first, with descriptors that are not yet centred

    @classmethod
    def from_shades(
        cls, shades: np.ndarray, frame: Frame, weigh: Weigher, describe: Describer
    ) -> "Finder":
        """`shades` are a few (m, h, w) grey images of the thing, which cover the frame.

        All are described upright, and the first at each other turn too.
        """
        images = [as_image(shade.astype(np.float32)) for shade in shades]
        to_shades = np.linalg.inv(frame.from_grid(shades.shape[1:]))
        side = PROBE_PATCHES * PATCH
        windows = turned_windows(np.array(frame.centre), max(frame.sides) / side, side, 180, False)

        def probe(turn: tuple[float, bool]) -> Probe:
            window = windows[turn]
            shown = images if turn[0] == 0 else images[:1]
            maps = [describe(window.carried_by(to_shades).pixels(image)) for image in shown]
            places = window.to_picture(window.cells())
            within = (np.abs(places - frame.centre) < np.divide(frame.sides, 2)).all(axis=1)
            rows = np.mean(maps, axis=0, dtype=np.float32).reshape(len(places), -1)
            return Probe(*turn, places[within], rows[within], weigh(places[within]))

        return cls(describe, frame, for_each(probe, list(windows)))

    def guesses(self, thumbnail: Thumbnail) -> Iterator[Match]:
        """Yield the best match in the whole picture, and then in each part, after a second look."""
        image = as_image(thumbnail.planes[0].astype(np.float32))
        size = (image.height, image.width)
        to_picture = Frame.covering(thumbnail.size).from_grid(size)
        for frame in [Frame.covering(size), *_tiles(size)]:
            window = Window.covering(frame)
            descriptors = self.describe(window.pixels(image))
            # From the picture's own mean, or a blurred average would match whatever is blurred.
            centre = mean_descriptor([descriptors])[-DEEP_CHANNELS:]
            rough = self._best(self.probes, descriptors, window, centre, USUAL_SHARE)
            sides = (CLOSE_SIDE * max(self.frame.sides),) * 2
            close = Window.covering(Frame(self.frame.centre, sides), CLOSE_PATCHES)
            descriptors = self.describe(close.carried_by(rough.pose).pixels(image))
            match = self._best(self.probes[:1], descriptors, close, centre, 1 / CLOSE_SIDE)
            yield replace(match, pose=to_picture @ rough.pose @ match.pose)

    def _best(
        self,
        probes: list[Probe],
        descriptors: np.ndarray,
        window: Window,
        centre: np.ndarray,
        share: float,
    ) -> Match:
        side = max(self.frame.sides)
        step = side / share / math.sqrt(math.prod(window.size))
        centred = [replace(probe, vectors=unit_vectors(probe.vectors, centre)) for probe in probes]
        return Matcher(centre, centred, step, TOLERANCE * side).matches(descriptors, window)[0]


def thumbnail_of(image: np.ndarray) -> Thumbnail:
    """Return an (H, W, c) image in grey, as the averages are, whatever its units."""
    grey = np.zeros(image.shape[:2], np.float32)
    for plane in np.moveaxis(image, 2, 0):
        grey += plane
    grey.clip(*tones.useful_range(grey), out=grey)
    return Thumbnail.from_planes([grey], grey.shape, SEARCH_SIDE)


def as_image(shades: np.ndarray) -> Image.Image:
    """Stretch (h, w) floats over 8 bits."""
    levels = 255 * (shades - shades.min()) / (np.ptp(shades) or 1)
    return Image.fromarray(np.rint(levels).astype(np.uint8))


def _tiles(size: tuple[int, int]) -> list[Frame]:
    """Return overlapping parts of a picture, in which a small thing covers more patches."""
    sides = np.minimum(TILE_SIDE * max(size), np.multiply(size, 1.0))
    centres = [
        np.unique([side / 2, whole - side / 2]) for side, whole in zip(sides, size, strict=True)
    ]
    return [Frame(centre, tuple(sides)) for centre in product(*centres)]
