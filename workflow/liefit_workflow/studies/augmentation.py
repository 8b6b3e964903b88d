"""What each kind of augmentation is worth to a small network with few labels."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from liefit.io.prepared import Prepared
from liefit.learn.warp.learner import WarpLearner

from liefit_workflow.baselines.network import trained
from liefit_workflow.studies.classifiers import affine_variations, elastic_variations

N_VARIATIONS = 30  # of each labelled image, beside a few copies of itself
N_COPIES = 3
N_TUNING = 3000  # training images, on which each kind's strength is chosen
STRENGTHS = (0.1, 0.2, 0.35, 0.6, 1.0, 1.5, 2.2, 3.2, 4.5)
Kind = Callable[[np.ndarray, float, np.random.Generator], np.ndarray]


def kinds_of(model: WarpLearner) -> dict[str, Kind]:
    def both(images: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
        return affine_variations(model.augment(images, 0.7 * strength, rng), 0.7 * strength, rng)

    return {
        "none": lambda images, strength, rng: images,
        "affine": affine_variations,
        "elastic": elastic_variations,
        "learned": model.augment,
        "learned and affine": both,
    }


def errors(
    model: WarpLearner, dataset: Prepared, n_labelled: int, n_seeds: int, n_steps: int
) -> Iterator[dict[str, Any]]:
    """Each kind's strength is tuned on a draw and on images that are not reported."""
    n_drawable = dataset.n_train - min(N_TUNING, dataset.n_train // 2)

    def error(kind: Kind, strength: float, seed: int, tested: slice) -> float:
        rng = np.random.default_rng(seed)
        chosen = rng.permutation(n_drawable)[:n_labelled]
        images = dataset.floats(chosen)
        varied = kind(np.concatenate([images] * N_VARIATIONS), strength, rng)
        labels = np.tile(dataset.labels[chosen], N_VARIATIONS + N_COPIES)
        predict = trained(np.concatenate([varied, *[images] * N_COPIES]), labels, n_steps, seed)
        return float(np.mean(predict(dataset.floats(tested)) != dataset.labels[tested]))

    for name, kind in kinds_of(model).items():
        tuning = partial(error, kind, seed=n_seeds, tested=slice(n_drawable, dataset.n_train))
        best = 0 if name == "none" else _climbed(cache(tuning))
        for seed in range(n_seeds):
            held_out_error = error(kind, best, seed, slice(dataset.n_train, None))
            yield {"variations": name, "strength": best, "seed": seed, "error": held_out_error}


def _climbed(error: Callable[[float], float]) -> float:
    """Climb from strength 1 to one that neither neighbour beats."""
    here = STRENGTHS.index(1.0)
    while (best := min(STRENGTHS[max(0, here - 1) : here + 2], key=error)) != STRENGTHS[here]:
        here = STRENGTHS.index(best)
    return best
