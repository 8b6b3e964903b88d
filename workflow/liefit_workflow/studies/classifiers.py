"""What classifiers make of moved images: a smile, a changed digit, and fewer errors."""

import warnings
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd
from liefit.imaging.filters import smoothed
from liefit.imaging.sampling import resample
from liefit.learn.linear.learner import TransformationLearner
from liefit.learn.pairs.neighbors import nearest
from liefit.learn.pairs.pca import principal_axes
from scipy.linalg import expm
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

Classifier = Callable[[np.ndarray], np.ndarray]
# Deviations of rotation, of the two scales, of shear, and of the two shifts in pixels.
AFFINE = np.array([0.15, 0.08, 0.08, 0.12, 0.9, 0.9])
ELASTIC_WIDTH = 4  # pixels
ELASTIC_REACH = 1.4  # pixels, the deviation at strength 1
CONFIDENT = 0.9  # a classifier's probability


def linear_probe(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """Fit weights on the pixels and an offset, whose sum is the log-odds of a true label."""
    axes, variances = principal_axes(rows[:5000], 150)
    axes = axes / np.sqrt(variances + 1e-9)[:, None].astype(axes.dtype)
    mean = rows.mean(axis=0)
    fitted = LogisticRegression(max_iter=500).fit(rows @ axes.T - axes @ mean, labels)
    weights = fitted.coef_[0] @ axes
    return weights, float(fitted.intercept_[0] - weights @ mean)


class Reader:
    """A perceptron that reads labels from images."""

    def __init__(self, images: np.ndarray, labels: np.ndarray) -> None:
        epochs = max(15, 100_000 // len(images))
        self.network = MLPClassifier((128,), max_iter=epochs, random_state=0)
        with warnings.catch_warnings(action="ignore"):  # its accuracy is reported
            self.network.fit(images.reshape(len(images), -1), labels)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.network.predict(x.reshape(len(x), -1))

    def confident(self, x: np.ndarray) -> float:
        """Return the share of the images that it reads with confidence."""
        chances = self.network.predict_proba(x.reshape(len(x), -1))
        return float(np.mean(chances.max(axis=1) > CONFIDENT))


def reader(images: np.ndarray, labels: np.ndarray) -> Reader:
    return Reader(images, labels)


def at_distance(path: Iterable[np.ndarray], distance: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a path's first images, and each where it is `distance` away; or NaN, if never."""
    batches = (batch.reshape(len(batch), -1) for batch in path)
    start = previous = next(batches)
    reached = np.full(start.shape, np.nan)
    before = np.zeros(len(start))
    for batch in batches:
        now = np.linalg.norm(batch - start, axis=1)
        crossed = np.isnan(reached[:, 0]) & (now >= distance)
        share = ((distance - before[crossed]) / (now - before)[crossed])[:, None]
        reached[crossed] = (1 - share) * previous[crossed] + share * batch[crossed]
        previous = batch
        before = now
        if not np.isnan(reached[:, 0]).any():
            break
    return start, reached


def evenly(back: np.ndarray, forth: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Return (n, steps, h, w) images at those distances along two paths from one start.

    An image that never gets so far stays at its path's end.
    """

    def reached(path: np.ndarray, distance: float) -> np.ndarray:
        reached = at_distance(path, distance)[1].reshape(path[0].shape)
        return np.where(np.isnan(reached), path[-1], reached)

    steps = [reached(back, distance) for distance in distances[::-1]]
    steps += [forth[0], *(reached(forth, distance) for distance in distances)]
    return np.stack(steps, axis=1)


def repeated(
    step: Callable[[np.ndarray], np.ndarray], x: np.ndarray, count: int
) -> Iterator[np.ndarray]:
    for _ in range(count + 1):
        yield x
        x = step(x)


def identity_changes(
    paths: Iterable[Iterable[np.ndarray]], read: Classifier, distance: float
) -> dict[str, float]:
    reached = (at_distance(path, distance) for path in paths)
    starts, ends = map(np.concatenate, zip(*reached, strict=True))
    reached = ~np.isnan(ends[:, 0])
    changed = np.mean(read(starts[reached]) != read(ends[reached])) if reached.any() else np.nan
    return {"changed": float(changed), "reached": float(reached.mean())}


def affine_variations(images: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    turn, tall, wide, shear, *shift = (strength * AFFINE * rng.standard_normal((len(images), 6))).T
    matrices = expm(np.transpose([[tall, -turn], [turn + shear, wide]], (2, 0, 1))) - np.eye(2)
    centre = (np.array(images.shape[1:])[:, None] - 1) / 2
    places = np.indices(images.shape[1:]).reshape(2, -1) - centre
    moves = matrices.astype(np.float32) @ places.astype(np.float32)
    moves += np.transpose(shift)[..., None].astype(np.float32)
    return _displaced(images, moves.reshape(len(images), 2, *images.shape[1:]))


def elastic_variations(images: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Smoothed noise as a displacement, after Simard, Steinkraus and Platt."""
    noise = rng.standard_normal((len(images), 2, *images.shape[1:]), np.float32)
    moves = smoothed(noise, ELASTIC_WIDTH)
    return _displaced(images, moves * (strength * ELASTIC_REACH / moves.std()))


def _displaced(images: np.ndarray, moves: np.ndarray) -> np.ndarray:
    return resample(images[..., None], moves)[..., 0].clip(images.min(), images.max())


def usefulness(
    model: TransformationLearner,
    labelled: tuple[np.ndarray, np.ndarray],
    test: tuple[np.ndarray, np.ndarray],
    n_variations: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Measure the nearest-neighbour error on `test`, with each kind of variation added."""
    images = labelled[0]
    copies = np.concatenate([labelled[0]] * n_variations)
    variations = {
        "none": copies[:0],
        "learned": model.augment(copies, 1.0, rng),
        "affine": affine_variations(copies, 1.0, rng),
        "both": affine_variations(model.augment(copies, 0.7, rng), 0.7, rng),
    }
    rows = []
    for name, added in variations.items():
        examples = np.concatenate([images, added]).reshape(len(images) + len(added), -1)
        neighbours = nearest(examples, 1, test[0].reshape(len(test[0]), -1))[0][:, 0]
        error = np.mean(labelled[1][neighbours % len(images)] != test[1])
        rows.append({"variations": name, "error": error})
    return pd.DataFrame(rows)
