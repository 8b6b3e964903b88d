"""Masks for every picture, from those of a few, by the same three steps as `points`.

The regression gives each label's share of each small cell, and the warps carry the drawn masks
themselves. The warps are the finer, but count only as far as the two methods agree.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from liefit.align.annotate import finding, lines, placing, refining, shapes, shares
from liefit.align.annotate.labels import Palette, dice, numbered
from liefit.align.annotate.memory import Memory
from liefit.align.frames import Frame, mapped, moved
from liefit.align.images import Images
from liefit.align.model import AlignerModel
from liefit.align.settings import AlignerSettings
from liefit.align.warping import at_every_pixel
from liefit.align.warps import Warps
from liefit.align.windows import Window
from liefit.backend.threads import for_each
from liefit.imaging.sampling import inside, nearest, read_at

SIDES = (32, 64, 128, 256)  # cells of the grids on which the warps are fitted
BEND = 0.04  # as in `congealing`, and a little stiffer, since the windows are close
AGREEMENTS = (0.83, 0.92)  # the median Dice of the two methods, over which the warps' share rises
WARP_SHARES = (0.1, 0.5)
TEMPLATE_SIDES = (336, 1024)  # the least and the most cells on which drawn masks are averaged
BLUR = 0.006  # of the template's side, which evens out the drawing hand
THIN = 0.018  # of the window's side; a narrower part is a line
WIDENED = 0.04  # of the window's side
LEAST_FIT = 0.7  # the warps' median fit, under which they would put a line in the wrong place
MOST_LEFT_OUT = 5
# The thing was not found in a picture that is under both of these, in shares of what is usual.
UNSURE = 0.55  # the regression's confidence
APART = 0.5  # the Dice of the two methods
FAILED = 0.55  # the expected Dice under which the run has failed


@dataclass(frozen=True)
class MaskProposals:
    """Makes each picture's mask when it is asked for, since all may not fit in the memory."""

    palette: Palette
    drawn: dict[int, np.ndarray]  # as numbers
    on_template: dict[int, np.ndarray]  # the drawn masks that are carried, with the seed's first
    sizes: np.ndarray
    windows: list[Window]
    regressed: list[np.ndarray]  # (labels, h, w) shares of each window's cells
    left_out_regressed: dict[int, np.ndarray]
    warps: Warps
    confidences: np.ndarray  # of the regression
    lines: np.ndarray  # the seed's, on the template
    mostly_lines: bool  # so that the regression learned them widened, and only finds the thing
    unlike: list[int]

    def numbers(self, index: int) -> np.ndarray:
        """Return a picture's mask, as numbers of the palette."""
        if index in self.drawn:
            return self.drawn[index]
        if index in self.lost:
            return np.zeros(self.sizes[index], np.uint8)
        return self._blended(index, self.regressed[index], self._votes, self.lines)

    @cached_property
    def agreements(self) -> np.ndarray:
        """Each picture's Dice between the two methods."""
        winners = np.where(self.lines > 0, self.lines, self._votes.argmax(axis=0))
        if self.mostly_lines:
            winners = lines.widened(winners, round(WIDENED * max(winners.shape)))

        def agreement(index: int) -> float:
            places = self._on_template(index, shares.cell_places(self.windows[index]))
            warped = nearest(winners[None], places[None], 0)[0]
            return dice(self.regressed[index].argmax(axis=0), warped)

        return np.array(for_each(agreement, range(len(self.windows))))

    @cached_property
    def left_out(self) -> dict[int, float]:
        """The Dice of each annotated picture's mask with the one that the others give it."""
        scores = {}
        for index, regressed in self.left_out_regressed.items():
            others = [mask for other, mask in self.on_template.items() if other != index]
            numbers = self._blended(index, regressed, _votes(others, len(self.palette)), None)
            scores[index] = dice(numbers, self.drawn[index])
        return scores

    @cached_property
    def others(self) -> list[int]:
        return [index for index in range(len(self.windows)) if index not in self.drawn]

    @cached_property
    def lost(self) -> list[int]:
        if not self.others:
            return []
        unsure = self.confidences < UNSURE * np.quantile(self.confidences[self.others], 0.75)
        apart = self.agreements < APART * np.quantile(self.agreements[self.others], 0.75)
        return [index for index in self.others if unsure[index] and apart[index]]

    @cached_property
    def to_check(self) -> list[int]:
        """The pictures on which the two methods differ twice as much as is usual."""
        return [i for i in self.others if 1 - self.agreements[i] > 2 * (1 - self._usual_agreement)]

    @property
    def worst_first(self) -> list[int]:
        return sorted(self.others, key=lambda index: self.agreements[index])

    @property
    def expected_dice(self) -> float:
        """The mean of the two methods' usual agreement and each left-out picture's Dice."""
        return float(np.mean([self._usual_agreement, *self.left_out.values()]))

    @property
    def failure(self) -> str | None:
        if len(self.lost) > len(self.others) / 3:
            return f"the annotated thing was not found in {len(self.lost)} of the pictures"
        if self.expected_dice < FAILED:
            return f"the masks' expected Dice is only {self.expected_dice:.2f}"
        return None

    @cached_property
    def _usual_agreement(self) -> float:
        return float(np.median(self.agreements[self.others or list(self.drawn)]))

    @cached_property
    def _votes(self) -> np.ndarray:
        return _votes(list(self.on_template.values()), len(self.palette))

    def _on_template(self, index: int, places: np.ndarray) -> np.ndarray:
        to_cells = np.linalg.inv(self.warps.frame.from_grid(self._votes.shape[1:]))
        return moved(to_cells, self.warps.to_template(index, places))

    def _blended(
        self, index: int, regressed: np.ndarray, votes: np.ndarray, thin: np.ndarray | None
    ) -> np.ndarray:
        """Give each pixel within the picture's window the label with the best mixed score."""
        window = self.windows[index]
        numbers = np.zeros(self.sizes[index], np.uint8)
        corners = mapped(window.matrix, np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * window.size)
        low, high = np.clip([corners.min(axis=0), corners.max(axis=0) + 1], 0, numbers.shape)
        (top, left), (bottom, right) = low.astype(int), high.astype(int)
        if not (part := numbers[top:bottom, left:right]).size:
            return numbers
        corner = np.reshape([top, left], (2, 1, 1)).astype(np.float32)
        to_cells = np.linalg.inv(shares.cell_matrix(window)[0])
        in_cells = moved(to_cells, np.indices(part.shape, np.float32) + corner)
        on_template = at_every_pixel(lambda at: self._on_template(index, at + corner), part.shape)
        share = float(np.interp(self._usual_agreement, AGREEMENTS, WARP_SHARES))
        share = 1.0 if self.mostly_lines else share
        best = np.full(part.shape, -np.inf, np.float32)
        for label in range(len(self.palette)):  # one at a time, to spare the memory
            score = share * read_at(votes[[label]], on_template, float(label == 0))[0]
            score += (1 - share) * read_at(regressed[[label]], in_cells)[0]
            part[score > best] = label
            np.maximum(best, score, out=best)
        part[~inside(in_cells, regressed.shape[1:])] = 0
        if thin is not None and thin.any():
            carried = lines.sampled(thin, on_template)
            np.copyto(part, carried, where=carried > 0)
        return numbers


def locate(
    images: Images,
    masks: Mapping[int, np.ndarray],
    settings: AlignerSettings,
    model: AlignerModel | None,
    memory: Memory,
) -> MaskProposals:
    palette, drawn = numbered(masks)
    places = {index: shares.places_of(mask) for index, mask in drawn.items() if mask.any()}
    sightings = memory.find(images, places, settings, model)
    seed = sightings.seed
    labels = np.unique(drawn[seed])[1:]
    centres = np.array(ndimage.center_of_mass(drawn[seed] > 0, drawn[seed], labels))
    swaps = len(labels) == 2 or shapes.flipping_swaps(centres)
    sightings = finding.with_hands_settled(sightings, swaps, settings.mirror is True)
    unlike = sightings.unlike(places)

    home = memory.home_window(places[seed], images.sizes[seed])
    side = max(home.size) * home.step
    mostly_lines = bool(
        np.mean(lines.lines_of(drawn[seed], max(2, round(THIN * side)))[drawn[seed] > 0] > 0) > 0.5
    )
    taught = drawn
    if mostly_lines:
        taught = {
            index: lines.widened(mask, round(WIDENED * side)) for index, mask in drawn.items()
        }
    task = shares.ShareTask(taught, len(palette), home, places[seed])
    own = {index: home.carried_by(sightings.matches[index][0].pose) for index in drawn}
    own |= {index: task.window_on(own[index], places[index]) for index in places}
    own = {index: window for index, window in own.items() if index not in unlike}
    placed = placing.place(sightings, home, own, task, memory)
    regression = placed.regression
    windows = [seen.window for seen in placed.seen]
    regressed = list(map(task.planes, windows, placed.values))

    start = Warps.posed(Frame.covering(home.size), np.array([w.matrix for w in windows]))
    members = refining.members_among(placed.confidences, unlike)
    thumbnails = refining.thumbnails_around(images, start, range(len(images)), memory.cuttings)
    warps, fits = refining.refine(thumbnails, start, members, SIDES, BEND, settings.device)
    grid = warps.frame.grid_size(int(np.clip(side, *TEMPLATE_SIDES)))
    teachers = [index for index in dict.fromkeys([seed, *places]) if index not in unlike]
    on_template = {i: lines.sampled(drawn[i], warps[[i]].on_grid(grid)[0]) for i in teachers}
    seeds_lines = lines.lines_of(on_template[seed], round(THIN * max(grid)))
    if np.median(fits) < LEAST_FIT and not mostly_lines:
        seeds_lines[:] = 0
    left_out = {
        i: task.planes(windows[i], regression.predict_left_out(i, placed.seen[i], list(own)))
        for i in teachers[:MOST_LEFT_OUT]
        if len(teachers) > 1 and not mostly_lines
    }
    return MaskProposals(
        palette=palette,
        drawn=drawn,
        on_template=on_template,
        sizes=images.sizes,
        windows=windows,
        regressed=regressed,
        left_out_regressed=left_out,
        warps=warps,
        confidences=placed.confidences,
        lines=seeds_lines,
        mostly_lines=mostly_lines,
        unlike=unlike,
    )


def _votes(masks: list[np.ndarray], n_labels: int) -> np.ndarray:
    """Return the (labels, h, w) share of the masks that give each cell each label."""
    planes = [
        np.mean(np.equal(masks, label), axis=0, dtype=np.float32) for label in range(n_labels)
    ]
    return ndimage.gaussian_filter(planes, BLUR * max(masks[0].shape), axes=(1, 2))
