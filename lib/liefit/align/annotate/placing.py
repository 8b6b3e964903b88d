"""The regression's answer for every picture, with a second look wherever the first was poor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from liefit.align.annotate.finding import Sightings
from liefit.align.annotate.memory import Looks, Memory
from liefit.align.annotate.regression import Regression, Seen, first_look, training_views
from liefit.align.frames import centre_of, mapped, parts_of, turn
from liefit.align.windows import Window
from liefit.backend.threads import for_each

DOUBTFUL = 0.75  # of the usual confidence, under which other matches are tried
FOUND = 0.5  # the confidence from which the thing was found, however sure the others are
LOST = 0.6  # the same, under which a picture is tried mirrored though the matches are against it
FLIP_GAIN = 1.6  # in confidence, which that must bring
FLIPPED_SHARE = 0.2  # of the pictures, which must gain so if a wrong flip would swap points
N_RETRIES = 3
N_HELPERS = 3  # the surest pictures, which are looked for in the doubtful ones
# By how much two windows may differ and still show the same.
SAME_TURN = 0.25  # radians
SAME_ZOOM = 0.18
SAME_SHIFT = 0.09  # of the sides


class Task(Protocol):
    """What is particular to landmarks, or to masks."""

    def targets(self, index: int, window: Window) -> np.ndarray:
        """Return what an annotated picture has at each patch of a window."""

    def confidence(self, window: Window, values: np.ndarray) -> float:
        """Return how surely the regression's values show the thing, from 0 to about 1."""

    def window_for(self, window: Window, values: np.ndarray) -> Window:
        """Return the window that would best show what the regression's values show."""


@dataclass
class Placed:
    regression: Regression
    seen: list[Seen]  # each picture, through its final window
    values: list[np.ndarray]  # what the regression says of each
    confidences: np.ndarray


def place(
    sightings: Sightings, home: Window, own: Mapping[int, Window], task: Task, memory: Memory
) -> Placed:
    """Learn from the annotated pictures, whose best windows are `own`, and answer for the rest."""
    viewer = sightings.viewer
    if memory.looks is None or memory.looks.flips != sightings.flips:
        # The kernel sees only what was found, so that it stays the same as more is annotated.
        windows = [home.carried_by(matches[0].pose) for matches in sightings.matches]
        memory.looks = Looks(*first_look(viewer, windows), sightings.flips)
    kernel, seen = memory.looks.kernel, memory.looks.seen
    moved = [(i, window) for i, window in own.items() if not same(seen[i].window, window)]
    for (index, _), view in zip(moved, kernel.look(viewer, moved, "Learning"), strict=True):
        seen[index] = view
    views = training_views(viewer, kernel, {index: seen[index] for index in own})
    regression = Regression(kernel, views, task.targets)

    values, confidences = zip(*for_each(partial(_answer, regression, task), seen), strict=True)
    placed = Placed(regression, seen, list(values), np.array(confidences))

    def better_window(index: int) -> Window | None:
        window = placed.seen[index].window
        wanted = task.window_for(window, placed.values[index])
        return None if same(window, wanted) else _snapped(window, wanted)

    others = [index for index in range(len(seen)) if index not in own]
    if others:
        middle, high = np.quantile(placed.confidences[others], [0.6, 0.9])
        usual = max(middle, 0.8 * high)  # most of the pictures may have been missed
        least = min(DOUBTFUL * usual, FOUND)
        doubtful = [index for index in others if placed.confidences[index] < least]
        guesses = _other_guesses(placed, sightings, home, doubtful)
        _try(placed, sightings, guesses, task, gain=1.1)
        if not sightings.flips:
            unsolved = [index for index in doubtful if placed.confidences[index] < LOST * usual]
            guesses = _mirrored_guesses(sightings, home, unsolved)
            # One turned face can look better mirrored. A collection with two hands has many.
            fewest = max(2, FLIPPED_SHARE * len(others)) if sightings.swaps else 1
            _try(placed, sightings, guesses, task, FLIP_GAIN, fewest)
        better = zip(others, for_each(better_window, others), strict=True)
        guesses = [(i, window) for i, window in better if window is not None]
        _try(placed, sightings, guesses, task, gain=0.9)
    return placed


def _answer(regression: Regression, task: Task, seen: Seen) -> tuple[np.ndarray, float]:
    values = regression.predict(seen)
    return values, task.confidence(seen.window, values)


def _snapped(window: Window, wanted: Window) -> Window:
    """Go from a window towards the `wanted` one in whole steps.

    A small change in the answer then gives the same window again, which is in the cache.
    """
    change = np.linalg.inv(window.matrix) @ wanted.matrix
    angle, scale, _ = parts_of(change)
    shift = window.from_picture(wanted.centre) - centre_of(window.size)
    steps = np.array([SAME_TURN, SAME_ZOOM, *np.multiply(SAME_SHIFT, window.size)])
    angle, zoom, *shift = steps * np.rint([angle, np.log(scale), *shift] / steps)
    centre = window.to_picture(centre_of(window.size) + shift)
    return Window.centred(centre, window.matrix[:2, :2] @ turn(angle, np.exp(zoom)), window.size)


def same(window: Window, other: Window) -> bool:
    change = np.linalg.inv(other.matrix) @ window.matrix
    angle, scale, mirrored = parts_of(change)
    shift = (mapped(change, centre_of(window.size)) - centre_of(window.size)) / window.size
    turned = mirrored or abs(angle) > SAME_TURN
    return not turned and abs(np.log(scale)) < SAME_ZOOM and np.abs(shift).max() < SAME_SHIFT


def _other_guesses(
    placed: Placed, sightings: Sightings, home: Window, doubtful: list[int]
) -> list[tuple[int, Window]]:
    """Return the next best windows on the `doubtful` pictures."""
    surest = [
        index for index in np.argsort(-placed.confidences).tolist() if index != sightings.seed
    ]
    from_home = np.linalg.inv(home.matrix)
    helpers = {index: placed.seen[index].window.matrix @ from_home for index in surest[:N_HELPERS]}
    guesses = []
    for index, more in zip(doubtful, sightings.by_others(helpers, doubtful), strict=True):
        allowed = [m for m in sightings.matches[index] if sightings.flips or not m.mirrored]
        matches = sorted([*allowed, *more], key=lambda match: -match.merit)
        windows = [placed.seen[index].window]
        for match in matches:
            window = home.carried_by(match.pose)
            is_new = not any(same(window, other) for other in windows)
            if is_new and match.merit > matches[0].merit / 2:
                windows.append(window)
        guesses += [(index, window) for window in windows[1 : 1 + N_RETRIES]]
    return guesses


def _mirrored_guesses(
    sightings: Sightings, home: Window, indices: list[int]
) -> list[tuple[int, Window]]:
    guesses = []
    for index in indices:
        mirrored = [match for match in sightings.matches[index] if match.mirrored]
        guesses += [(index, home.carried_by(match.pose)) for match in mirrored[:2]]
    return guesses


def _try(
    placed: Placed,
    sightings: Sightings,
    guesses: Sequence[tuple[int, Window]],
    task: Task,
    gain: float,
    fewest: float = 1,
) -> None:
    """Take each guessed window whose confidence is `gain` times the present one's.

    None is taken unless the `fewest` pictures gain so much.
    """
    views = placed.regression.kernel.look(sightings.viewer, guesses, "Looking again")
    answers = for_each(partial(_answer, placed.regression, task), views)
    pairs = zip(guesses, answers, strict=True)
    gaining = {i for (i, _), (_, confidence) in pairs if confidence > gain * placed.confidences[i]}
    if len(gaining) < fewest:
        return
    for (index, _), view, (values, confidence) in zip(guesses, views, answers, strict=True):
        if confidence > gain * placed.confidences[index]:
            placed.seen[index], placed.values[index] = view, values
            placed.confidences[index] = confidence
