"""The edges that a model's averages have in common, and a picture's exact pose on them."""

from dataclasses import dataclass

import numpy as np

from liefit.align.congealing import Level, Target, agreement, register
from liefit.align.frames import Frame, Thumbnail, mapped
from liefit.align.warps import Warps
from liefit.backend.streaming import spaced
from liefit.imaging.features import edges
from liefit.imaging.filters import smoothed
from liefit.imaging.sampling import read_at, resize

SIDES = (32, 64)  # cells of the grids on which edges are compared
N_AVERAGES = 128
AROUND = 2.0  # cells of the coarser grid
COMMON_SHAPE = 0.35  # the least typical fit; averages of aligned faces have 0.45 to 0.6


@dataclass(frozen=True)
class Outline:
    frame: Frame  # what the model was fitted to, in a training image's pixels
    targets: list[Target]
    typical: float  # the median fit of an average to the others

    @classmethod
    def from_averages(cls, shades: np.ndarray, frame: Frame) -> "Outline":
        """`shades` are (m, h, w) grey averages, which cover the frame."""
        planes = spaced(shades, N_AVERAGES).astype(np.float32)[:, None]
        targets = []
        for side in SIDES:
            features = edges(resize(planes, frame.grid_size(side)))
            valid = np.ones_like(features[:, :1])
            targets.append(Target.from_edges(features, valid))
        fits = agreement(features, valid, targets[-1], np.ones(len(planes), bool))
        return cls(frame, targets, float(np.median(fits)))

    @property
    def is_common(self) -> bool:
        return self.typical >= COMMON_SHAPE

    def strength_at(self, places: np.ndarray) -> np.ndarray:
        """Return how strong the common edges are around (m, 2) places. A background has none."""
        shares = smoothed(self.targets[0].edge_shares(self.targets[0].weights.shape), AROUND)
        cells = mapped(np.linalg.inv(self.frame.from_grid(shares.shape)), places)
        return read_at(shares[None] / shares.max(), cells.T[:, None])[0, 0]

    def registered(self, thumbnail: Thumbnail, pose: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the best pose near this one, and its fit as a share of the typical fit."""
        warps = Warps.posed(self.frame, pose[None])
        warps = register([thumbnail], warps, "similarity", self.targets, "cpu")
        seen = Level([thumbnail], warps, SIDES[-1]).seen(warps)
        fit = agreement(*seen, self.targets[-1], np.zeros(1, bool))[0]
        return warps.poses[0], float(fit / self.typical)

    def distance(self, first: np.ndarray, second: np.ndarray) -> float:
        """Return how far apart two poses put the frame, on average, as a share of its side."""
        cells = mapped(self.frame.from_grid((4, 4)), np.indices((4, 4)).reshape(2, -1).T)
        apart = mapped(np.linalg.inv(first) @ second, cells) - cells
        return float(np.linalg.norm(apart, axis=1).mean() / max(self.frame.sides))
