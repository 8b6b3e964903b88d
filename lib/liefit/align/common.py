"""What the pictures of a collection have in common, found by descriptors and with no annotation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from liefit.align.describing import Viewer
from liefit.align.frames import mapped
from liefit.align.kinds import require_one_kind
from liefit.align.matching import (
    DEEP_CHANNELS,
    Match,
    Matcher,
    Probe,
    mean_descriptor,
    mirror_odds,
    turned_windows,
    unit_rows,
    unit_vectors,
)
from liefit.align.search import PoseRange, centred
from liefit.align.windows import Window
from liefit.imaging.network import PATCH, WIDTH

N_VOTERS = 40  # pictures that say what is common
N_AVERAGED = 5  # pictures whose descriptors make the probes
PROBE_SIDE = 16 * PATCH
N_KEPT = 128  # patches of a probe, which are the most common ones
SHARPNESS = 4  # the power of a patch's mean cosine that is its weight
COMMON_SIDE = 4.0  # standard deviations of where the common part lies
TOLERANCE = 0.1  # of the common part's side, by which a match may miss
HANDED_ODDS = 0.45  # with no landmarks to forbid it, a turned face must not pass for a mirrored one


def common_matcher(viewer: Viewer, squares: Sequence[np.ndarray], allowed: PoseRange) -> Matcher:
    """Return a matcher of the common part. `squares` are the search's, as matrices to pictures.

    The most typical picture is matched to the others first. The best few of those, seen in one
    pose, are then averaged, so that the matcher is no single picture's.
    """
    wholes = viewer.wholes[:N_VOTERS]
    maps = viewer.describe(list(enumerate(wholes)), "Comparing")
    centre = mean_descriptor(maps)[-DEEP_CHANNELS:]
    likeness = _likeness(maps)
    require_one_kind(likeness, viewer.images.pictures.names, "")
    seed = int(likeness.sum(axis=0).argmax())
    cells = mapped(np.linalg.inv(squares[seed]) @ wholes[seed].matrix, wholes[seed].cells())
    own = unit_vectors(maps[seed], centre)
    others = [index for index in range(len(maps)) if index != seed]
    cosines = {index: own @ unit_vectors(maps[index], centre).T for index in others}
    step = wholes[seed].step / np.linalg.norm(squares[seed][0, :2])
    blank = Matcher(centre, [], step, 0.0)

    anywhere = np.mean([cosines[index].max(axis=1) for index in others], axis=0)
    rough = _with_probes(blank, viewer, {seed: squares[seed]}, cells, anywhere, allowed)
    matches = list(map(rough.matches, maps, wholes))
    if allowed.mirror == "auto" and np.median(np.abs([*map(mirror_odds, matches)])) < HANDED_ODDS:
        allowed = replace(allowed, mirror=False)
    best = [next(m for m in each if allowed.mirror or not m.mirrored) for each in matches]

    in_place = [
        cosines[index][np.arange(len(cells)), _nearest_cells(wholes[index], best[index], cells)]
        for index in others
    ]
    poses = np.linalg.inv(squares[: len(best)]) @ np.array([match.pose for match in best])
    to_usual = np.linalg.inv(centred(poses)[seed]) @ poses[seed]
    chosen = sorted(range(len(best)), key=lambda index: -best[index].merit)[:N_AVERAGED]
    teachers = {index: best[index].pose @ np.linalg.inv(to_usual) for index in chosen}
    cells = mapped(to_usual, cells)
    return _with_probes(blank, viewer, teachers, cells, np.mean(in_place, axis=0), allowed)


def best_matches(viewer: Viewer, matcher: Matcher) -> list[Match]:
    def best(index: int, descriptors: np.ndarray) -> Match:
        return matcher.matches(descriptors, viewer.wholes[index])[0]

    return viewer.describe(list(enumerate(viewer.wholes)), "Matching", best)


def middle_and_side(places: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the square that holds most of the weight of (m, 2) places."""
    middle = np.average(places, axis=0, weights=weights)
    variances = np.average((places - middle) ** 2, axis=0, weights=weights)
    return middle, COMMON_SIDE * float(np.sqrt(variances.max()))


def _with_probes(
    matcher: Matcher,
    viewer: Viewer,
    poses: dict[int, np.ndarray],
    cells: np.ndarray,
    cosines: np.ndarray,
    allowed: PoseRange,
) -> Matcher:
    """Average the probes of the pictures at `poses`, around the `cells` with high `cosines`."""
    weights = cosines.clip(1e-3) ** SHARPNESS
    middle, side = middle_and_side(cells, weights)
    side = max(side, matcher.step * PROBE_SIDE / 2)
    windows = turned_windows(
        middle, side / PROBE_SIDE, PROBE_SIDE, allowed.degrees, bool(allowed.mirror)
    )
    probes = []
    for (angle, mirrored), window in windows.items():
        seen = [(index, window.carried_by(pose)) for index, pose in poses.items()]
        mean = np.mean([unit_vectors(m, matcher.centre) for m in viewer.describe(seen, "")], axis=0)
        places = window.to_picture(window.cells())
        distances = np.linalg.norm(places[:, None] - cells, axis=2)
        in_picture = distances.min(axis=1) < PATCH * matcher.step
        own_weights = (weights[distances.argmin(axis=1)] * in_picture).astype(np.float32)
        kept = np.argsort(-own_weights)[:N_KEPT]
        vectors = unit_rows(mean[kept]).astype(np.float16)
        probes.append(Probe(angle, mirrored, places[kept], vectors, own_weights[kept]))
    return replace(matcher, probes=probes, tolerance=max(TOLERANCE * side, PATCH * matcher.step))


def _nearest_cells(window: Window, match: Match, places: np.ndarray) -> np.ndarray:
    return window.patches_at(mapped(match.pose, places))[0]


def _likeness(maps: Sequence[np.ndarray]) -> np.ndarray:
    """Return the cosines between the pictures' means of their deepest descriptors."""
    means = np.array([each[..., -WIDTH:].mean(axis=(0, 1), dtype=np.float32) for each in maps])
    means = unit_rows(means)
    return means @ means.T
