"""Finds what untidy photographs have in common, precisely enough to learn from it.

The aligner's poses of a few pictures are rough, but the best of them show the thing. A closer look
for those finds it better, and the frame then moves to where the pictures agree.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from tqdm import tqdm

from liefit.align.common import middle_and_side
from liefit.align.describing import Describer
from liefit.align.frames import Frame, affine, centre_of
from liefit.align.matching import unit_vectors
from liefit.align.model import AlignerModel
from liefit.align.windows import Window
from liefit.imaging.network import PATCH
from liefit.io.collection import Collection
from liefit.io.dataset import Picture
from liefit.learn.warp.finding import LEAST_MERIT, PROBE_PATCHES, Finder, as_image, thumbnail_of
from liefit.learn.warp.outline import Outline
from liefit.learn.warp.spots import Spot

WIDER = 1.25  # than the square that holds most of what the pictures agree on
GRID = (PROBE_PATCHES * PATCH,) * 2
FRAME = Frame.covering(GRID)
N_TEACHERS = 10  # pictures whose descriptors are averaged
GOOD_SHARE = 0.7  # of the pictures, whose edges are averaged
SHARPNESS = 3  # the power of the pictures' agreement on a patch that is its weight
ROUNDS = 2


@dataclass(frozen=True)
class Gatherer:
    finder: Finder
    outline: Outline
    reframing: np.ndarray  # the similarity from a better frame to this one

    @classmethod
    def from_aligner(
        cls, aligner: AlignerModel, pictures: Collection, describe: Describer
    ) -> "Gatherer":
        """`pictures` are the few that the aligner was fitted to, by descriptors."""
        frame = aligner.template.frame
        wider = Frame(frame.centre, (WIDER * max(frame.sides),) * 2)
        poses, merits = aligner.fitted.warps.poses @ wider.from_grid(GRID), aligner.fitted.fits
        assert aligner.template.matcher
        made = partial(cls._from_poses, pictures, describe, aligner.template.matcher.centre)
        for _ in range(ROUNDS):
            poses = poses @ made(poses, merits).reframing
            poses, merits = made(poses, merits).poses(pictures)
        return made(poses, merits)

    def poses(self, pictures: Collection) -> tuple[np.ndarray, np.ndarray]:
        """Return the matrices from `FRAME` to the pictures, and the merits of their matches."""

        def work(_: int, picture: Picture) -> tuple[np.ndarray, float]:
            thumbnail = thumbnail_of(pictures.shades(picture))
            guesses = []
            for guess in self.finder.guesses(thumbnail):
                guesses.append(guess)
                if guess.merit >= LEAST_MERIT:
                    break
            best = max(guesses, key=lambda guess: guess.merit)
            progress.update()
            return self.outline.registered(thumbnail, best.pose)[0], best.merit

        with tqdm(desc="Finding", total=len(pictures), disable=None, leave=False) as progress:
            poses, merits = zip(*pictures.map(work), strict=True)
        return np.array(poses), np.array(merits)

    @classmethod
    def _from_poses(
        cls,
        pictures: Collection,
        describe: Describer,
        centre: np.ndarray,
        poses: np.ndarray,
        merits: np.ndarray,
    ) -> "Gatherer":
        good = np.argsort(-merits)[: round(GOOD_SHARE * len(merits))]

        def grey(place: int, picture: Picture) -> np.ndarray:
            spot = Spot.from_pose(poses[good[place]], FRAME, picture.values.shape)
            return spot.seen(pictures.shades(picture), GRID).mean(axis=2)

        greys = np.array(pictures[good].map(grey))
        window = Window(np.eye(3), GRID)
        maps = (describe(window.pixels(as_image(own))) for own in greys[:N_TEACHERS])
        mean = np.mean([unit_vectors(own, centre) for own in maps], axis=0)
        agreement = np.sum(mean**2, axis=1)
        # At a window's border any two pictures agree, since descriptors hold their own place too.
        is_inner = np.pad(np.ones((PROBE_PATCHES - 2,) * 2, bool), 1).ravel()
        usual = np.median(agreement[is_inner])
        agreement[~is_inner] = agreement.min()
        peak = (agreement - (2 * usual + agreement.max()) / 3).clip(1e-9)
        middle, side = middle_and_side(window.cells(), peak)
        zoom = WIDER * side / max(GRID)

        def weigh(places: np.ndarray) -> np.ndarray:
            return agreement[window.patches_at(places)[0]] ** SHARPNESS

        return cls(
            Finder.from_shades(greys[:N_TEACHERS], FRAME, weigh, describe),
            Outline.from_averages(greys, FRAME),
            affine(zoom * np.eye(2), middle - zoom * centre_of(GRID)),
        )
