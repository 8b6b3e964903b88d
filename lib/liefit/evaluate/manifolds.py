"""Vector fields on curved manifolds, and the rotation of the two-body problem."""

from functools import partial

import numpy as np
import pandas as pd

from liefit.data import synthetic
from liefit.evaluate.matching import span_cosines
from liefit.evaluate.speed import timed
from liefit.learner import TransformationLearner


def fields(seed: int) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """The mean cosine of the true tangents with the learned span; and the arrows to draw."""
    rows = []
    arrows = {}
    rng = np.random.default_rng(seed)
    for name, draw, count in (("curve", synthetic.petal_curve, 1), ("torus", synthetic.torus, 2)):
        points = draw(1000 * count, rng)[0]
        held_out, truths = draw(1000, rng)
        for family in ("dense", "kernel"):
            model = TransformationLearner(count, family, "midpoint", device="cpu").fit(points)
            tangents = model.tangents(held_out)
            cosine = np.mean([span_cosines(truths[:, k], tangents) for k in range(count)])
            rows.append(
                {"manifold": name, "family": family, "n_points": len(points), "cosine": cosine}
            )
            arrows[f"{name} {family}"] = np.concatenate([held_out[:, None], tangents], axis=1)
    return pd.DataFrame(rows), arrows


def two_body(seed: int) -> pd.DataFrame:
    """The cosine between the rotation's action and that of the nearest learned combination."""
    rng = np.random.default_rng(seed)
    orbits = synthetic.two_body(148, 100, rng)
    states = synthetic.two_body(2000, 1, rng)[:, 0]
    starts = orbits[:, :-1].reshape(-1, 8)
    ends = orbits[:, 1:].reshape(-1, 8)
    truth = states @ synthetic.TWO_BODY_ROTATION.T
    learner = partial(TransformationLearner, step="exponential", device="cpu")
    fits = {
        "14,652 pairs": lambda: learner(1).fit_pairs(starts, ends),
        # Neighbours differ in radius too, which takes a generator of its own.
        "unpaired states": lambda: learner(2, n_neighbors=4).fit(
            rng.permutation(orbits.reshape(-1, 8))
        ),
    }
    rows = []
    for name, fit in fits.items():
        model, seconds = timed(fit)
        tangents = model.tangents(states)
        weights = np.linalg.lstsq(tangents.mT.reshape(truth.size, -1), truth.ravel())[0]
        cosine = span_cosines(truth, (weights @ tangents)[:, None]).mean()
        rows.append(
            {"given": name, "n_transformations": len(weights), "cosine": cosine, "seconds": seconds}
        )
    return pd.DataFrame(rows)
