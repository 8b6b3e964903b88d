"""Landmarks for every picture, from the clicks on a few. Here places run down, and then across.

1. `finding` matches the clicked part in each picture, which gives each a window.
2. `placing` regresses each landmark's heat on the descriptors within those windows.
3. `refining` congeals the pictures' edges from there, and the clicks go through those warps.

Steps 2 and 3 err in different ways. The answer mixes them, and their distance estimates its error.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from liefit.align.annotate import finding, heat, placing, refining, shapes, voting
from liefit.align.annotate.finding import Sightings
from liefit.align.annotate.memory import Memory
from liefit.align.annotate.missing import mean_known, median_known
from liefit.align.frames import Frame, affine, mapped
from liefit.align.images import Images
from liefit.align.model import AlignerModel
from liefit.align.settings import AlignerSettings
from liefit.align.similarity import box_centre, box_side
from liefit.align.warps import Warps
from liefit.align.windows import Window
from liefit.backend.threads import for_each

SIDES = (64, 128, 256)  # cells of the congealing's grids; on a coarser one, a good start is lost
# The warps may bend as far as the regression's shapes vary, within these limits.
BEND_PER_VARIATION = 1.8
BENDS = (0.033, 0.06)
SURE = 0.9  # of the median peak, under which a picture's start may be too far off for those
FRAME = 1.4  # the congealed frame's sides, over those of the landmarks' box
LEAST_SPREAD = 0.3  # of all the landmarks' side, which those that fix a turn and a scale must span
MOST_LEFT_OUT = 12  # annotated pictures, each of which costs a solve
# The shares of the regression, where edges fit loosely: in where a landmark lies on the template,
# and in how each picture departs from that.
SHARE_IN_TEMPLATE = 0.4
SHARE_IN_PICTURE = 0.15
LEANING_BY_FIT = 1.5
LEANING_BY_HEIGHT = 0.3
TIGHT_FITS = (0.95, 0.965)  # the median fits between which those shares fall to nothing


@dataclass(frozen=True)
class Estimates:
    """The (n, p, 2) answers for some pictures, as if nothing had been clicked on them."""

    points: np.ndarray
    by_regression: np.ndarray
    by_edges: np.ndarray
    heights: np.ndarray  # (n, p) of the heat's peaks
    fits: np.ndarray  # (n,) of the edges


@dataclass(frozen=True)
class Evidence:
    """All that the method knows at its end, from which `checking` judges the result."""

    estimates: Estimates
    left_out: dict[int, Estimates]  # for annotated pictures, from the other annotated ones
    windows: list[Window]
    unlike: list[int]  # the annotated pictures that show something else
    looseness: float  # 0 where edges alone were used, up to 1


class HeatTask:
    def __init__(self, clicks: Mapping[int, np.ndarray], shape: np.ndarray) -> None:
        """`shape` has the landmarks' usual places in a window."""
        self.clicks = clicks
        self.shape = shape

    def targets(self, index: int, window: Window) -> np.ndarray:
        return heat.heat(window, self.clicks[index])

    def confidence(self, window: Window, values: np.ndarray) -> float:
        return float(np.nanmean(heat.peaks(window, values, self.shape)[1]))

    def window_for(self, window: Window, values: np.ndarray) -> Window:
        points = heat.peaks(window, values, self.shape)[0]
        return _window_on(window, self.shape, points, window.mirrored)


def locate(
    images: Images,
    clicks: Mapping[int, np.ndarray],
    settings: AlignerSettings,
    model: AlignerModel | None,
    memory: Memory,
) -> Evidence:
    sightings = _sightings(images, clicks, settings, model, memory)
    unlike = sightings.unlike(clicks)
    home, own, shape = _windows(sightings, clicks, unlike, memory)
    own = {index: window for index, window in own.items() if index not in unlike}
    placed = placing.place(sightings, home, own, HeatTask(clicks, shape), memory)
    windows = [seen.window for seen in placed.seen]

    # An annotated picture comes twice: with its clicks, and as the others would have answered it.
    teachers = [index for index in clicks if index not in unlike]
    # A person corrects only the worst points, so a picture with few clicks is no fair sample.
    fair = [index for index in teachers if np.isnan(clicks[index]).mean() < 0.5][:MOST_LEFT_OUT]
    twins = fair if len(fair) > 1 else []
    owners = [*range(len(images)), *twins]

    def answer(row: int) -> tuple[np.ndarray, np.ndarray]:
        seen = placed.seen[owners[row]]
        if row < len(images):
            return heat.peaks(seen.window, placed.values[row], shape)
        values = placed.regression.predict_left_out(owners[row], seen, twins)
        return heat.peaks(seen.window, values, shape)

    rough, heights = map(np.array, zip(*for_each(answer, range(len(owners))), strict=True))
    starts = rough.copy()
    for index, points in clicks.items():
        starts[index] = np.where(np.isnan(points), rough[index], points)
    start, bend = _starting_warps([windows[index] for index in owners], shape, starts)
    members = refining.members_among(placed.confidences, unlike)
    thumbnails = refining.thumbnails_around(images, start, owners, memory.cuttings)
    peaks = mean_known(heights.T)
    sure = peaks > SURE * np.median(peaks)
    sure[list(clicks)] = True
    start = refining.coarsely(thumbnails, start, members, sure, bend, settings.device)
    warps, fits = refining.refine(thumbnails, start, members, SIDES, bend, settings.device)

    looseness = float(np.interp(np.median(fits[members]), TIGHT_FITS, (1, 0)))
    unseen = [index for index in members if index not in clicks] or list(members)
    regressed = np.array([warps.points_to_template(row, own) for row, own in enumerate(rough)])
    consensus = median_known(regressed[unseen])
    votes = {index: warps.points_to_template(index, clicks[index]) for index in clicks}
    strays = {
        index: np.nanmedian(
            np.linalg.norm(warps.points_to_template(index, starts[index]) - consensus, axis=1)
        )
        for index in clicks
    }
    leanings = _leanings(fits, heights, unseen)

    def estimates(rows: list[int], voters: list[int], bias_share: float) -> Estimates:
        alike = voting.likenesses([warps.velocities, regressed], voters)
        own_votes, own_strays = (np.array([each[i] for i in voters]) for each in (votes, strays))
        voted = voting.voted(own_votes, own_strays, alike[voters], alike[rows])
        by_edges = np.array(list(map(warps.points_to_picture, rows, voted)))
        usual = np.array([warps.points_to_picture(row, consensus) for row in rows])
        change = bias_share * (usual - by_edges) + SHARE_IN_PICTURE * (rough[rows] - usual)
        points = np.where(np.isnan(by_edges), rough[rows], by_edges + looseness * change)
        lean = looseness * leanings[rows, :, None]
        points = np.where(np.isnan(lean), points, points + lean * (rough[rows] - points))
        return Estimates(points, rough[rows], by_edges, heights[rows], fits[rows])

    left_out = {
        index: estimates([row], [i for i in twins if i != index], SHARE_IN_PICTURE)
        for row, index in enumerate(twins, len(images))
    }
    everyone = estimates(list(range(len(images))), teachers, SHARE_IN_TEMPLATE)
    return Evidence(everyone, left_out, windows, unlike, looseness)


def _sightings(
    images: Images,
    clicks: Mapping[int, np.ndarray],
    settings: AlignerSettings,
    model: AlignerModel | None,
    memory: Memory,
) -> Sightings:
    places = {index: shapes.known(points) for index, points in clicks.items()}
    most = max(map(len, places.values()))
    fullest = {index: own for index, own in places.items() if len(own) >= 0.75 * most}
    sightings = memory.find(images, fullest, settings, model)
    seed = clicks[sightings.seed]
    swaps = shapes.flipping_swaps(seed)
    both_hands = not swaps and any(shapes.is_mirrored(seed, points) for points in clicks.values())
    return finding.with_hands_settled(sightings, swaps, both_hands or settings.mirror is True)


def _windows(
    sightings: Sightings, clicks: Mapping[int, np.ndarray], unlike: list[int], memory: Memory
) -> tuple[Window, dict[int, Window], np.ndarray]:
    """Return the seed's window, each annotated picture's, and the landmarks' places in those."""
    seed = sightings.seed
    poses = {index: sightings.matches[index][0].pose for index in clicks}
    on_seed = mean_known([mapped(np.linalg.inv(poses[i]), clicks[i]) for i in clicks])
    on_seed = np.where(np.isnan(clicks[seed]), on_seed, clicks[seed])
    home = memory.home_window(shapes.known(on_seed), sightings.viewer.images.sizes[seed])
    shape = home.from_picture(on_seed)
    swaps = sightings.swaps
    own = {}
    for index, points in clicks.items():
        window = home.carried_by(poses[index])
        mirrored = shapes.is_mirrored(shape, points)
        if mirrored is None or swaps:
            mirrored = window.mirrored
        own[index] = _window_on(window, shape, points, mirrored)
    alike = [own[index].from_picture(clicks[index]) for index in clicks if index not in unlike]
    mean = median_known(shapes.superimposed(shape, alike))
    return home, own, np.where(np.isnan(mean), shape, mean)


def _window_on(window: Window, shape: np.ndarray, points: np.ndarray, mirrored: bool) -> Window:
    """Return the window in which `points` lie nearest to `shape`. A few can only shift it."""
    shared = np.where(np.isnan(points), np.nan, shape)
    if not box_side(shared) > LEAST_SPREAD * max(window.size):
        shift = np.nan_to_num(mean_known(points - window.to_picture(shape)))
        return window.carried_by(affine(np.eye(2), shift))
    return Window(shapes.pose_of(shape, points, mirrored), window.size)


def _starting_warps(
    windows: list[Window], shape: np.ndarray, points: np.ndarray
) -> tuple[Warps, float]:
    """Return warps from the pictures' median shape to each one's points, and their prior's bend."""
    pairs = zip(windows, points, strict=True)
    windows = [_window_on(window, shape, own, window.mirrored) for window, own in pairs]
    seen = [window.from_picture(own) for window, own in zip(windows, points, strict=True)]
    usual = median_known(seen)
    variation = np.nanmean(np.linalg.norm(shapes.superimposed(usual, seen) - usual, axis=2))
    bend = float(np.clip(BEND_PER_VARIATION * variation / (box_side(usual) or 1), *BENDS))
    sides = FRAME * np.ptp(shapes.known(usual), axis=0)
    sides = np.maximum(sides, 0.6 * max(*sides, *windows[0].size))
    frame = Frame(tuple(box_centre(usual).tolist()), tuple(sides.tolist()))
    poses = np.array([window.matrix for window in windows])
    return refining.warps_through(frame, poses, usual, points, bend), bend


def _leanings(fits: np.ndarray, heights: np.ndarray, usual: list[int]) -> np.ndarray:
    """Return how much further each point goes towards the regression's, from -1 to 1.

    It does where its picture's edges fit worse than usual, and where its peak is higher.
    """
    by_fit = np.clip(1 - fits / (np.median(fits[usual]) + 1e-9), 0, 0.5)
    by_height = np.clip(heights / np.nanmedian(heights[usual]) - 1, -0.6, 0.5)
    return LEANING_BY_FIT * by_fit[:, None] + LEANING_BY_HEIGHT * by_height
