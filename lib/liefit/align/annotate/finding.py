"""Where the annotated thing lies in each picture, as a few guesses with the best first."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from liefit.align import matching
from liefit.align.annotate.refining import thumbnails_around
from liefit.align.congealing import Level
from liefit.align.describing import Viewer, describe_edges, network_describer
from liefit.align.frames import Frame, mapped, parts_of
from liefit.align.images import Images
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
from liefit.align.model import AlignerModel
from liefit.align.settings import AlignerSettings
from liefit.align.similarity import box_centre, box_side
from liefit.align.warps import Warps
from liefit.imaging.network import PATCH
from liefit.imaging.weights import Unavailable, fallback_notice
from liefit.io import cache

MATCHING_CODE = Path(matching.__file__).read_text("utf-8")  # so that a new release matches anew
N_BACKGROUNDS = 24  # pictures whose mean descriptor is what any patch of them looks like
PROBE_PATCHES = (12, 18)  # the least and the most along a probe's side
NEAR = 0.2  # of the annotation's side: the surroundings that belong to the thing
TOLERANCE = 0.1  # of the annotation's side, by which a match may miss
TYPICAL = 0.75  # of the most typical annotated picture's likeness, which the seed needs
UNLIKE = 0.3  # of the median merit, under which a picture shows something else
# Logarithms of a mirrored match's merit over a plain one's.
HANDED_ODDS = 0.3  # the median size from which the pictures tell the two hands apart
SURELY_HANDED_ODDS = 0.5  # the same, where the annotation itself looks symmetric
MIRRORED_ODDS = 0.2  # from which a picture is first taken to be mirrored
INVERTED_GAIN = 1.25  # in merit, which inverting a negative must bring
NEGATIVE = -0.15  # the correlation in contrast with the others, under which a picture is a negative


@dataclass(frozen=True)
class Sightings:
    viewer: Viewer
    seed: int  # the annotated picture that was looked for
    places: np.ndarray  # (m, 2), of its annotation
    matches: list[list[Match]]  # for each picture, with poses from the seed
    centre: np.ndarray | None = None  # of the network's descriptors, if that was used
    flips: bool = True  # whether the matches alone may say that a picture is mirrored
    swaps: bool = False  # whether a wrong flip would exchange left and right in the annotation

    @property
    def merits(self) -> np.ndarray:
        return np.array([own[0].merit for own in self.matches])

    def unlike(self, annotated: Iterable[int]) -> list[int]:
        """Return those of the annotated pictures that seem to show something else."""
        least = UNLIKE * np.median(self.merits)
        return [index for index in annotated if index != self.seed and self.merits[index] < least]

    def by_others(self, helpers: Mapping[int, np.ndarray], wanted: list[int]) -> list[list[Match]]:
        """Match the `wanted` pictures to helpers, which come with their poses from the seed."""
        matches: list[list[Match]] = [[] for _ in wanted]
        if self.centre is None or not wanted:
            return matches
        for helper, pose in helpers.items():
            places = mapped(pose, self.places)
            matcher = _matcher(self.viewer, helper, places, self.centre, 0, self.flips)
            for own, more in zip(matches, _matches(self.viewer, matcher, wanted), strict=True):
                own += [replace(match, pose=match.pose @ pose) for match in more]
        return matches


def find(
    images: Images,
    places: Mapping[int, np.ndarray],
    settings: AlignerSettings,
    model: AlignerModel | None,
) -> Sightings:
    """Look for the surroundings of an annotated picture's (m, 2) `places` in every picture.

    The seed is the first of them that is typical. Without the network, the pictures are aligned as
    wholes, by the `model` if there is one.
    """
    if settings.features in ("auto", "pretrained"):
        try:
            viewer = Viewer(images, network_describer(settings.weights, settings.device))
            return _by_network(viewer, places, settings)
        except Unavailable as error:
            if settings.features == "pretrained":
                raise
            warnings.warn(fallback_notice(error), stacklevel=2)
            settings, model = settings.model_copy(update={"features": "edges"}), None
    sightings = _by_aligning(Viewer(images, describe_edges), places, settings, model)
    sightings.viewer.images.negatives = _negatives(sightings)
    return sightings


def _by_network(
    viewer: Viewer, places: Mapping[int, np.ndarray], settings: AlignerSettings
) -> Sightings:
    wholes = list(enumerate(viewer.wholes))
    maps = viewer.describe(wholes[:N_BACKGROUNDS], "Finding")
    centre = mean_descriptor(maps)[-DEEP_CHANNELS:]
    seed = _typical(viewer, places, [unit_vectors(each, centre) for each in maps], centre)

    degrees = 180 if settings.rotation == "auto" else 2 * settings.rotation  # both may be turned

    def look(indices: Sequence[int]) -> list[list[Match]]:
        matcher = _matcher(viewer, seed, places[seed], centre, degrees, bool(settings.mirror))
        return _matches(viewer, matcher, indices)

    def usual_merit(matches: list[list[Match]]) -> float:
        return float(np.median([own[0].merit for own in matches]))

    matches = look(range(len(wholes)))
    # A thing on a ground of another shade can pass for a negative, so the matches must improve.
    suspects = _negatives(Sightings(viewer, seed, places[seed], matches))
    if seed in suspects:
        viewer.images.negatives = {seed}
        inverted = look(range(len(wholes)))
        if usual_merit(inverted) > usual_merit(matches):
            matches = inverted
        else:
            viewer.images.negatives = set()
    if others := sorted(suspects - {seed}):
        viewer.images.negatives.update(others)
        for index, inverted_own in zip(others, look(others), strict=True):
            if inverted_own[0].merit > INVERTED_GAIN * matches[index][0].merit:
                matches[index] = inverted_own
            else:
                viewer.images.negatives.remove(index)
    matches[seed] = [Match(np.eye(3), mirrored=False, merit=1.0, fit=1.0)]
    return Sightings(viewer, seed, places[seed], matches, centre)


def with_hands_settled(sightings: Sightings, swaps: bool, must_flip: bool) -> Sightings:
    """Put the mirrored matches last, unless the pictures clearly tell the two hands apart.

    A symmetric thing matches its mirror image about as well as itself, and must never be flipped.
    A face that is turned matches it fairly well, and a flip `swaps` its eyes.
    """
    others = [own for own in sightings.matches if len(own) > 1]
    if not others:
        return sightings
    odds = np.median([abs(mirror_odds(own)) for own in others])
    flips = must_flip or odds > (SURELY_HANDED_ODDS if swaps else HANDED_ODDS)

    def settled(own: Sequence[Match]) -> list[Match]:
        handicap = MIRRORED_ODDS if flips else 100
        return sorted(own, key=lambda m: handicap * m.mirrored - np.log(m.merit + 1e-9))

    return replace(
        sightings, matches=list(map(settled, sightings.matches)), flips=bool(flips), swaps=swaps
    )


def _by_aligning(
    viewer: Viewer,
    places: Mapping[int, np.ndarray],
    settings: AlignerSettings,
    model: AlignerModel | None,
) -> Sightings:
    if model is None:
        rough = settings.model_copy(update={"warp": "similarity"})
        alignment = AlignerModel.from_pictures(viewer.images.pictures, rough, None).fitted
    else:
        alignment = model.align(viewer.images.pictures)
    best = max(alignment.fits[index] for index in places)
    seed = next(index for index in places if alignment.fits[index] >= 0.9 * best)
    poses = alignment.poses @ np.linalg.inv(alignment.poses[seed])
    matches = [
        [Match(pose, bool(parts_of(pose)[2]), merit=float(fit) ** 4, fit=float(fit))]
        for pose, fit in zip(poses, alignment.fits, strict=True)
    ]
    return Sightings(viewer, seed, places[seed], matches)


def _typical(
    viewer: Viewer, places: Mapping[int, np.ndarray], others: list[np.ndarray], centre: np.ndarray
) -> int:
    """Return the first annotated picture, unless its part is unlike anything in the `others`."""
    candidates = [(index, viewer.wholes[index]) for index in list(places)[:5]]
    likeness = {}
    for (index, window), maps in zip(candidates, viewer.describe(candidates, ""), strict=True):
        vectors = unit_vectors(maps, centre)[np.unique(window.patches_at(places[index])[0])]
        cosines = [(vectors @ other.T).max(axis=1).mean() for other in others]
        likeness[index] = np.quantile(cosines, 0.5, method="lower")
    return next(index for index in likeness if likeness[index] >= TYPICAL * max(likeness.values()))


def _matcher(
    viewer: Viewer, seed: int, places: np.ndarray, centre: np.ndarray, degrees: float, mirror: bool
) -> Matcher:
    side = float(box_side(places))
    whole_step = viewer.wholes[seed].step
    step = max(whole_step, 1.3 * side / (PROBE_PATCHES[1] * PATCH))
    n_patches = int(np.clip(round(2 * side / step / PATCH), *PROBE_PATCHES))
    windows = turned_windows(box_centre(places), step, n_patches * PATCH, degrees, mirror)
    maps = viewer.describe([(seed, window) for window in windows.values()], "Finding")
    probes = []
    for ((angle, mirrored), window), descriptors in zip(windows.items(), maps, strict=True):
        cells = window.to_picture(window.cells())
        distances = np.linalg.norm(cells[:, None] - places, axis=2).min(axis=1)
        distances /= max(NEAR * side, 1.5 * PATCH * step)
        near = distances < 2
        weights = np.exp(-(distances[near] ** 2) / 2, dtype=np.float32)
        vectors = unit_vectors(descriptors, centre)[near]
        probes.append(Probe(angle, mirrored, cells[near], vectors, weights))
    return Matcher(centre, probes, whole_step, max(TOLERANCE * side, PATCH * step))


def _matches(viewer: Viewer, matcher: Matcher, indices: Sequence[int]) -> list[list[Match]]:
    """Match those pictures. The results are cached, since a correction does not change them."""
    wholes = [(index, viewer.wholes[index]) for index in indices]
    probes = [part for probe in matcher.probes for part in vars(probe).values()]
    about = cache.key_of(MATCHING_CODE, matcher.centre, matcher.step, matcher.tolerance, *probes)

    def matches(place: int, descriptors: np.ndarray) -> list[Match]:
        window = wholes[place][1]

        def as_rows() -> np.ndarray:
            own = matcher.matches(descriptors, window)
            return np.array([[m.mirrored, m.merit, m.fit, *m.pose.ravel()] for m in own])

        rows = cache.cached(cache.key_of(about, window.matrix, descriptors), as_rows)
        return [Match(row[3:].reshape(3, 3), bool(row[0]), row[1], row[2]) for row in rows]

    return viewer.describe(wholes, "Finding", matches)


def _negatives(sightings: Sightings) -> set[int]:
    """Return the pictures that are dark where most are light, around the annotated part."""
    places = sightings.places
    side = max(
        1.4 * float(box_side(places)), sightings.viewer.images.sizes[sightings.seed].max() / 4
    )
    frame = Frame(tuple(box_centre(places).tolist()), (side, side))
    warps = Warps.posed(frame, np.array([own[0].pose for own in sightings.matches]))
    thumbnails = thumbnails_around(sightings.viewer.images, warps, range(len(warps)), {}, side=64)
    contrasts = Level(thumbnails, warps, 32).seen(warps)[0][:, 0].reshape(len(warps), -1)
    rows = unit_rows(contrasts)
    common = np.linalg.svd(rows, full_matrices=False)[2][0]
    correlations = rows @ common
    if np.sum(correlations < 0) > len(rows) / 2:
        correlations = -correlations
    least = min(NEGATIVE, -0.4 * np.median(np.abs(correlations)))
    return set(np.flatnonzero(correlations < least).tolist())
