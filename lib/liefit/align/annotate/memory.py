"""What one round of proposals leaves for the next, while a person corrects the same pictures."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from liefit.align.annotate import finding
from liefit.align.annotate.finding import Sightings
from liefit.align.annotate.refining import Cuttings
from liefit.align.annotate.regression import Kernel, Seen
from liefit.align.frames import Frame
from liefit.align.images import Images
from liefit.align.model import AlignerModel
from liefit.align.settings import AlignerSettings
from liefit.align.similarity import box_centre, box_side
from liefit.align.windows import Window

SAME_BOX = 0.1  # of its side, by which the seed's annotation may move and still be the same thing
MARGIN = 0.35  # of the annotation's longer side, which a window shows besides
LEAST_WINDOW = 1 / 6  # of the picture's longer side, so that one point has some surroundings
LEAST_PIXELS = 64


@dataclass
class Looks:
    """Each picture through the best window so far."""

    kernel: Kernel
    seen: list[Seen]
    flips: bool  # as the sightings had it, which decides the first windows


@dataclass
class Memory:
    sightings: Sightings | None = None
    home: Window | None = None
    looks: Looks | None = None
    cuttings: Cuttings = field(default_factory=dict)

    def find(
        self,
        images: Images,
        places: Mapping[int, np.ndarray],
        settings: AlignerSettings,
        model: AlignerModel | None,
    ) -> Sightings:
        """Do as `finding.find`, unless the same thing was looked for last time."""
        earlier = self.sightings
        if earlier and earlier.seed in places and _same_box(earlier.places, places[earlier.seed]):
            return earlier
        images.negatives = set()
        self.sightings = finding.find(images, places, settings, model)
        self.home, self.cuttings = None, {}
        return self.sightings

    def home_window(self, places: np.ndarray, picture_size: np.ndarray) -> Window:
        """Return the window on the seed around its (m, 2) places, which stays while it has them."""
        if self.home is None or not self.home.patches_at(places)[1].all():
            sides = np.ptp(places, axis=0)
            least = max(LEAST_WINDOW * picture_size.max(), LEAST_PIXELS)
            sides = np.maximum(sides + MARGIN * sides.max(), least)
            frame = Frame(tuple(box_centre(places).tolist()), tuple(sides.tolist()))
            self.home, self.looks = Window.covering(frame), None
        return self.home


def _same_box(places: np.ndarray, others: np.ndarray) -> bool:
    shifts = [places.min(axis=0) - others.min(axis=0), places.max(axis=0) - others.max(axis=0)]
    return bool(np.abs(shifts).max() <= SAME_BOX * max(float(box_side(places)), LEAST_PIXELS))
