"""Vector fields on curved manifolds, and the rotation of the two-body problem."""

from functools import partial

import numpy as np
import pandas as pd
from liefit.learn.linear.learner import TransformationLearner

from liefit_workflow.data import synthetic
from liefit_workflow.studies.matching import span_cosines
from liefit_workflow.studies.speed import timed

EXACT_RIDGE = 0.01  # the `polish_penalty` at which the fit to two bodies ends


def fields(seed: int) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """Return the mean cosine of the true tangents with the learned span, and arrows to draw."""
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
            case = {"manifold": name, "family": family, "n_points": len(points)}
            rows.append(case | {"cosine": cosine})
            arrows[f"{name} {family}"] = np.concatenate([held_out[:, None], tangents], axis=1)
    return pd.DataFrame(rows), arrows


def two_body(seed: int) -> pd.DataFrame:
    """Return the cosine between the rotation's action and the nearest learned combination's.

    All states' tangents are one vector, so that speed counts as well as direction. They are taken
    at the quarter of the orbits' angles that training leaves out.
    """
    rng = np.random.default_rng(seed)
    orbits = synthetic.two_body(148, 100, rng)
    states = synthetic.two_body(8000, 1, rng)[:, 0]
    states = states[_left_out(states)]
    seen = ~_left_out(orbits)
    paired = seen[:, :-1] & seen[:, 1:]
    truth = states @ synthetic.TWO_BODY_ROTATION.T

    def fit(given: str) -> TransformationLearner:
        learner = partial(TransformationLearner, step="exponential", device="cpu")
        if given == "pairs":
            return learner(1).fit_pairs(orbits[:, :-1][paired], orbits[:, 1:][paired])
        # Neighbours differ in radius too, which takes a generator of its own.
        return learner(2, n_neighbors=4).fit(rng.permutation(orbits[seen]))

    def cosine(model: TransformationLearner) -> float:
        tangents = model.tangents(states).mT.reshape(truth.size, -1)
        nearest = tangents @ np.linalg.lstsq(tangents, truth.ravel())[0]
        return float(np.linalg.norm(nearest) / np.linalg.norm(truth))

    rows = []
    for given in ("pairs", "unpaired states"):
        model, seconds = timed(partial(fit, given))
        count = len(model.shares_)
        case = {"given": given, "n_transformations": count}
        rows.append(case | {"cosine": cosine(model), "seconds": seconds})
    # Every fit has the default penalty. The column stays for programs that read it.
    return pd.DataFrame(rows).assign(cosine_with_default_penalty=lambda table: table.cosine)


def _left_out(states: np.ndarray) -> np.ndarray:
    return (states[..., 0] > 0) & (states[..., 1] > 0)
