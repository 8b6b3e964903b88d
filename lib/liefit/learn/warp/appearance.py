"""The appearance that goes with a coordinate, such as the teeth and creases of a smile."""

import math

import numpy as np

from liefit.backend import blocks
from liefit.backend.threads import in_threads
from liefit.imaging.filters import smoothed
from liefit.imaging.sampling import compose, planes_of, resample, resize
from liefit.learn.warp.editor import APPEARANCE_FLOOR, Editor
from liefit.learn.warp.settings import APPEARANCE_SIDE

DETAIL = 0.1  # of the crop's width; what is broader is light, and not appearance
NOISE_MARGIN = 2.5  # detail is kept where its power is over this many times that of chance
POOLING = 0.02  # of the width, over which that power is taken


def appearance_size(editor: Editor, image_size: tuple[int, ...]) -> tuple[int, ...]:
    left, top, right, bottom = editor.preprocessor.box
    sides = np.multiply(image_size[:2], (bottom - top, right - left))
    return tuple(max(1, round(side)) for side in sides * min(1, APPEARANCE_SIDE / sides.max()))


def regress_appearance(
    editor: Editor,
    images: np.ndarray,
    white: float,
    coordinates: np.ndarray,
    causes: np.ndarray,
    size: tuple[int, ...],
) -> np.ndarray:
    """Regress the normalised images' log detail on each of the (n, m) `causes`.

    The result, (m, c, *size), is the change for one standard deviation of each cause.
    """
    causes = ((causes - causes.mean(axis=0)) / (causes.std(axis=0) + 1e-12)).astype(np.float32)
    fade = resize(editor.fade, size).clip(0, 1)
    width = int((fade > 0.999).sum(axis=1).max())
    parts = list(blocks(len(images), math.prod(images.shape[1:]), 2**19))

    def sums(thread: int, n_threads: int) -> np.ndarray:
        totals = np.zeros((causes.shape[1] + 2, images.shape[3], *size), np.float32)
        for rows in parts[thread::n_threads]:
            planes = planes_of(images[rows], size, editor.preprocessor.box)
            planes = planes / (white * editor.preprocessor.peak)
            back = editor.fields.motion(-coordinates[rows].astype(np.float32))
            logs = np.log(np.maximum(_displaced(planes, back), 0) + APPEARANCE_FLOOR)
            detail = logs - smoothed(logs, DETAIL * width)
            totals[:-2] += np.tensordot(causes[rows].T, detail, 1)
            totals[-2] += detail.sum(axis=0)
            totals[-1] += np.square(detail).sum(axis=0)
        return totals

    means = np.sum(in_threads(sums), axis=0) / len(images)
    slopes = means[:-2]
    chance = (means[-1] - means[-2] ** 2) / len(images)
    power = smoothed((slopes**2).mean(axis=-3, keepdims=True), POOLING * width)
    chance = smoothed(chance.mean(axis=-3, keepdims=True), POOLING * width)
    kept = np.clip(1 - NOISE_MARGIN * chance / (power + 1e-20), 0, 1)
    return (slopes * kept * fade).astype(np.float16)


def gains(
    editor: Editor,
    appearance: np.ndarray,
    amounts: np.ndarray,
    coordinates: np.ndarray,
    strengths: np.ndarray,
) -> np.ndarray:
    """Return (n, c, h, w) log gains, taken from the average frame to each moved image's own."""
    used = amounts.any(axis=0)
    summed = np.tensordot(amounts[:, used], appearance[used].astype(np.float32), 1)
    way = compose(editor.fields.motion(strengths), editor.fields.motion(coordinates))
    return _displaced(summed, way)


def _displaced(planes: np.ndarray, displacement: np.ndarray) -> np.ndarray:
    size = planes.shape[2:]
    zoom = np.divide(size, displacement.shape[2:], dtype=np.float32)[:, None, None]
    moved = resample(planes.transpose(0, 2, 3, 1), resize(displacement * zoom, size))
    return np.ascontiguousarray(moved.transpose(0, 3, 1, 2))
