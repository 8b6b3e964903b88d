"""How far proposed landmarks can be believed: their errors, what to check, and when it failed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from liefit.align.annotate.missing import mean_known
from liefit.align.annotate.points import Evidence
from liefit.align.frames import centre_of
from liefit.align.similarity import box_side

# The true miss over the distance between the two methods, where edges fit tightly and loosely.
ERROR_PER_DISTANCE = (0.55, 0.9)
PRIOR_PICTURES = 25  # left-out pictures that weigh as much as that ratio
MOST_CALIBRATION = 0.9  # of their own mean miss, under which the estimate never falls
LOST = 0.3  # of the upper quartile of the pictures' peaks, under which the thing was not found
FAINT_PEAK = 0.2
# A point is worth checking if its error is this many times the usual, or this share of the side.
UNUSUAL = 2.0
LARGE_ERROR = 0.1
# The run has failed past any of these.
FAILED_MISS = 0.12
FAILED_LOST = 1 / 3  # of the pictures
FAILED_FAINT = 0.3  # of the points, from one annotated picture; it falls as the root of their count


@dataclass(frozen=True)
class Proposals:
    """Every picture's landmarks, as (x, y). Shares are of the longer side of their box."""

    points: np.ndarray  # (n, p, 2), with NaN for a missing one
    errors: np.ndarray  # (n, p) estimates in pixels: 0 for a click, and NaN for a missing point
    clicked: np.ndarray  # (n, p)
    sides: np.ndarray  # (n,) in pixels
    lost: list[int]  # the pictures in which the thing was not found
    unlike: list[int]  # the annotated pictures that show something else
    left_out: dict[int, np.ndarray]  # (p, 2) misses as shares, with the thing as in the seed
    failure: str | None

    @property
    def proposed(self) -> np.ndarray:
        return ~self.clicked & ~np.isnan(self.errors)

    @property
    def shares(self) -> np.ndarray:
        return self.errors / self.sides[:, None]

    @property
    def expected_miss(self) -> float:
        """The mean estimated error of the proposed points, as a share."""
        return float(self.shares[self.proposed].mean()) if self.proposed.any() else 0.0

    @property
    def to_check(self) -> np.ndarray:
        """(n, p): the points that are likely to be wrong, and those of lost pictures."""
        usual = np.median(self.shares[self.proposed]) if self.proposed.any() else 0
        marked = self.shares > min(UNUSUAL * usual, LARGE_ERROR)
        marked[self.lost] = True
        return marked & ~self.clicked

    @property
    def worst_first(self) -> np.ndarray:
        """The pictures in the order in which annotating them would help most."""
        badness = np.nan_to_num(self.shares).mean(axis=1)
        badness[self.lost] = np.inf
        order = np.argsort(-badness, kind="stable")
        return order[badness[order] > 0]


def judge(evidence: Evidence, clicks: Mapping[int, np.ndarray], sizes: np.ndarray) -> Proposals:
    """Judge the evidence. It and the `clicks` have places that run down, and then across."""
    estimates = evidence.estimates
    given = np.full_like(estimates.points, np.nan)
    given[list(clicks)] = list(clicks.values())
    clicked = ~np.isnan(given[..., 0])
    points = np.where(clicked[..., None], given, estimates.points)
    sides = _sides(points, evidence)

    beyond = np.abs(points - centre_of(sizes)[:, None]) - sizes[:, None] / 2
    beyond = beyond.max(axis=2)
    lost = _lost(estimates.heights, beyond > 0, clicks)
    asked = ~clicked & ~np.isnan(points[..., 0])
    asked[lost] = False
    errors = _error_shares(evidence, given, sides, asked) * sides[:, None]
    errors[~asked | (beyond > 2 * errors)] = np.nan  # the part is cut off
    errors[clicked] = 0
    points = np.where(clicked[..., None], points, points.clip(0, sizes[:, None] - 1))
    points[np.isnan(errors)] = np.nan

    left_out = {}
    for index, answer in evidence.left_out.items():
        window = evidence.windows[index]
        misses = window.from_picture(answer.points[0]) - window.from_picture(clicks[index])
        left_out[index] = misses[:, ::-1] * window.step / sides[index]
    failure = _failure(evidence, errors / sides[:, None], asked, len(lost), len(clicks))
    return Proposals(
        points[..., ::-1], errors, clicked, sides, lost, evidence.unlike, left_out, failure
    )


def _sides(points: np.ndarray, evidence: Evidence) -> np.ndarray:
    """Return the longer side of each picture's box of landmarks, but no less than is usual."""
    sides = np.nan_to_num(box_side(points))
    windows = np.array([max(window.size) * window.step for window in evidence.windows])
    return np.maximum(sides, np.maximum(np.median(sides) / 2, windows / 4))


def _lost(heights: np.ndarray, outside: np.ndarray, clicks: Mapping[int, np.ndarray]) -> list[int]:
    others = [index for index in range(len(heights)) if index not in clicks]
    if not others:
        return []
    peaks = mean_known(heights.T)
    least = max(LOST * np.quantile(peaks[others], 0.75), FAINT_PEAK / 3)
    return [index for index in others if peaks[index] < least or outside[index].mean() > 0.5]


def _error_shares(
    evidence: Evidence, given: np.ndarray, sides: np.ndarray, asked: np.ndarray
) -> np.ndarray:
    """Estimate each point's miss, as a share of its picture's side.

    Their mean comes from the distance between the two methods, calibrated on the left-out
    pictures. A point has more of it where that distance is large and where its peak is faint.
    """
    if not asked.any():
        return np.zeros(asked.shape)
    estimates = evidence.estimates
    distances = _distances(estimates.by_regression, estimates.by_edges) / sides[:, None]
    distances = np.where(np.isnan(distances), LARGE_ERROR, distances)
    ratio = np.interp(evidence.looseness, (0, 1), ERROR_PER_DISTANCE)
    mean = ratio * distances[asked].mean()

    fair, answers = list(evidence.left_out), list(evidence.left_out.values())
    misses = np.array(
        [_distances(a.points[0], given[i]) for i, a in zip(fair, answers, strict=True)]
    )
    if np.isfinite(misses).any():
        misses /= sides[fair, None]
        apart = [_distances(a.by_regression[0], a.by_edges[0]) for a in answers] / sides[fair, None]
        trust = len(fair) / (len(fair) + PRIOR_PICTURES)
        mean *= (np.nanmean(misses) / (np.nanmean(apart) + 1e-9) / ratio + 1e-9) ** trust
        mean = max(mean, MOST_CALIBRATION * np.median(mean_known(misses.T)))

    of_asked = np.where(asked, distances, np.nan)
    typical = np.nan_to_num(mean_known(of_asked)) + np.nan_to_num(mean_known(of_asked.T))[:, None]
    weights = (2 * distances + typical + 1e-9) / np.nan_to_num(estimates.heights).clip(0.1) ** 0.75
    return mean * weights / weights[asked].mean()


def _failure(
    evidence: Evidence, shares: np.ndarray, asked: np.ndarray, n_lost: int, n_annotated: int
) -> str | None:
    """Return the sign that the run as a whole has failed, if there is one."""
    if n_lost > FAILED_LOST * (len(asked) - n_annotated):
        return f"the annotated thing was not found in {n_lost} of the pictures"
    if not np.isfinite(shares[asked]).any():
        return None
    faint = np.mean(evidence.estimates.heights[asked] < FAINT_PEAK)
    if faint > FAILED_FAINT / np.sqrt(min(n_annotated, 5)):
        return f"{faint:.0%} of the points look like nothing that was clicked"
    if (miss := np.nanmean(shares[asked])) > FAILED_MISS:
        return f"the points are expected to miss by {miss:.0%} of the thing's length"
    return None


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.linalg.norm(first - second, axis=-1)
