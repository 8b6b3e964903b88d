"""Figure 1: every method on bags of images that known generators relate."""

import time
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from liefit.learn.linear.settings import Settings

from liefit_workflow.data import synthetic
from liefit_workflow.studies.matching import matched_errors, span_error
from liefit_workflow.studies.rivals import GRIDS, METHODS, N_ANCHORS, RIVALS, Method, learner, runs

THREE = ("horizontal", "vertical", "rotation")
RECIPES = {"one": THREE[:1], "hard": THREE[:1], "three": THREE, "equal": THREE}
RECIPES |= {"other": ("scaling", "shear", "vertical")}
# Where the paper's algorithm finds three generators, as multiples of Figure 1's settings; and the
# multiples of that regime's own over which each is varied.
REGIME = {"reach": 0.1, "faces": 2, "epochs": 2, "anchors": 1}
REGIME_FACTORS = {
    "reach": (0.3, 1, 3, 10),
    "faces": (0.25, 0.5, 2),
    "epochs": (0.25, 0.5),
    "anchors": (0.3, 3),
}


def make_bag(
    recipe: str, faces: np.ndarray, rng: np.random.Generator, noise: float = 0, reach: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Return the shuffled images, and their generators. `noise` is a share of the range.

    `reach` multiplies the strengths between partners.
    """
    truths = synthetic.image_generators(faces.shape[1], RECIPES[recipe])
    if recipe == "hard":
        bag = synthetic.orbit_bag(faces, rng)
    else:
        reaches = (0.3, 0.3, 0.3) if recipe == "equal" else synthetic.REACHES
        bag = synthetic.partnered_bag(faces, truths, rng, [reach * share for share in reaches])
    return bag + noise * rng.standard_normal(bag.shape), truths


def trials(
    faces: np.ndarray,
    methods: dict[str, Method],
    recipe: str,
    seed: int,
    n_faces: int = 50,
    size: int = 18,
    noise: float = 0,
    reach: float = 1,
) -> Iterator[dict[str, Any]]:
    """Give a row for each method on one subset of `faces`, with the worst generator's errors."""
    rng = np.random.default_rng(seed)
    chosen = synthetic.small_faces(faces[np.sort(rng.permutation(len(faces))[:n_faces])], size)
    bag, truths = make_bag(recipe, chosen, rng, noise, reach)
    case = {"recipe": recipe, "seed": seed, "n_images": len(bag), "size": size, "noise": noise}
    for results in runs(bag, len(truths), methods):
        start = time.process_time()
        with warnings.catch_warnings(action="ignore"):  # the error tells how the fit went
            timed_results = [
                (name, matrices, time.process_time() - start) for name, matrices in results
            ]
        for name, matrices, seconds in timed_results:
            errors = {"error": matched_errors(truths, matrices).max()}
            errors["span_error"] = max(span_error(truth, matrices) for truth in truths)
            yield case | {"method": name, **errors, "seconds": seconds}


def compare(faces: np.ndarray, names: Sequence[str], **case: Any) -> pd.DataFrame:
    return pd.DataFrame(trials(faces, {name: METHODS[name] for name in names}, **case))


def tune(faces: np.ndarray, **case: Any) -> pd.DataFrame:
    tables = (
        pd.DataFrame(trials(faces, {name: make(value)}, **case)).assign(value=value)
        for name, make in RIVALS.items()
        for value in GRIDS[name]
    )
    return pd.concat(tables)


def regime(faces: np.ndarray, varied: str, seed: int, n_faces: int, size: int) -> pd.DataFrame:
    """Run the paper's algorithm on three generators, with one setting varied about REGIME."""
    rows = []
    for factor in REGIME_FACTORS[varied]:
        factors = REGIME | {varied: factor * REGIME[varied]}
        epochs = (Settings().n_epochs[0], round(factors["epochs"] * Settings().n_epochs[1]))
        anchors = round(factors["anchors"] * N_ANCHORS)
        method = partial(learner, solver="adagrad", n_anchors=anchors, n_epochs=epochs)
        case = (max(1, round(factors["faces"] * n_faces)), size, 0, factors["reach"])
        for row in trials(faces, {"Convex+Gradient": method}, "three", seed, *case):
            about = factors | {"faces": case[0], "epochs": epochs[1], "anchors": anchors}
            rows.append(row | about | {"varied": varied, "factor": factor})
    return pd.DataFrame(rows)
