"""Figure 1: every method on bags of images that known generators relate."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from liefit.baselines.em import em_steps
from liefit.baselines.gradient import gradient_descent
from liefit.data import synthetic
from liefit.data.items import as_items
from liefit.evaluate.matching import matched_errors, span_error
from liefit.evaluate.speed import timed
from liefit.families import Dense
from liefit.families.passes.problem import Problem, State
from liefit.fitting import disentangle
from liefit.fitting.settings import Settings
from liefit.fitting.span import usage_of
from liefit.learner import TransformationLearner
from liefit.pairs import space
from liefit.pairs.differences import gather, pair_indices
from liefit.solvers.adagrad import least_squares_state
from liefit.solvers.factored import random_rows
from liefit.solvers.polish import polish
from liefit.warp.learner import WarpLearner

Method = Callable[..., dict[str, np.ndarray]]  # (bag, K, …) to matrices under a label's suffix
THREE = ("horizontal", "vertical", "rotation")
RECIPES = {"one": THREE[:1], "hard": THREE[:1], "three": THREE, "equal": THREE}
RECIPES |= {"other": ("scaling", "shear", "vertical")}
OURS: dict[str, Any] = {"family": "dense", "step": "exponential"}
EM_ITERATIONS = 20
N_ANCHORS = 600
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
    """The shuffled images, and their generators. `noise` is a share of the range.

    `reach` multiplies the strengths between partners.
    """
    truths = synthetic.image_generators(faces.shape[1], RECIPES[recipe])
    if recipe == "hard":
        bag = synthetic.orbit_bag(faces, rng)
    else:
        reaches = (0.3, 0.3, 0.3) if recipe == "equal" else synthetic.REACHES
        bag = synthetic.partnered_bag(faces, truths, rng, [reach * own for own in reaches])
    return bag + noise * rng.standard_normal(bag.shape), truths


def learner(bag: np.ndarray, count: int, **settings: Any) -> dict[str, np.ndarray]:
    model = TransformationLearner(count, n_neighbors=1, device="cpu", **settings)
    return {"": model.fit(bag).matrices()}


def _on_pairs(
    solve: Callable[..., State], bag: np.ndarray, count: int, step: str = "forward", **tuned: Any
) -> dict[str, np.ndarray]:
    """A solver on the pairs and the whitening that the learner has, with and without the SVD."""
    x = as_items(bag).working_rows
    pairs, _ = gather(x, pair_indices(space.connect(x, 1, "exact"), 1, step), step)
    problem = Problem(family := Dense.around(pairs.points), pairs, "norm")
    state = solve(problem, pairs, count, np.random.default_rng(0), **tuned)
    matrices = family.expand(state.coefficients) @ family.whitening
    tangents = (x @ matrices.mT).reshape(count, -1).astype(float)
    mixing = disentangle.by_svd(usage_of(problem, state), tangents @ tangents.T)
    return {"": np.tensordot(mixing, matrices, 1), ", no SVD": matrices}


def _gradient(problem: Problem, _: Any, count: int, rng: Any, step_size: float) -> State:
    settings = Settings(n_transformations=count, step_sizes=(1, step_size))
    return gradient_descent(problem, settings, rng)


def _em(problem: Problem, _: Any, count: int, rng: Any, ridge: float) -> State:
    coefficients, _ = next(islice(em_steps(problem, count, ridge, rng), EM_ITERATIONS - 1, None))
    return least_squares_state(problem, coefficients)


def _random_start(problem: Problem, pairs: Any, count: int, rng: Any) -> State:
    """Our polish alone, at about the penalty that the convex stage would hand it."""
    penalty = 0.05 * problem.n_pairs**0.5
    return polish(
        problem, random_rows(problem, count, rng) / problem.family.size**0.5, penalty, pairs
    )


def _published(bag: np.ndarray, count: int, step_sizes: tuple[float, float], polish: bool) -> Any:
    return learner(
        bag, count, solver="adagrad", n_anchors=N_ANCHORS, step_sizes=step_sizes, polish=polish
    )


def _warp_field(bag: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """Each learned motion as a matrix, with the derivative that the true generators have."""
    model = WarpLearner(kinds={"motion": count}, device="cpu", n_reference=0).fit(bag)
    fields = model.model_.editor.fields.values[:, :2].reshape(count, 2, -1, 1)
    slopes = synthetic.image_generators(bag.shape[1], ("vertical", "horizontal"))
    return {"": (fields * slopes).sum(axis=1)}


# Each rival has one setting, tuned over its grid by the target `tuning`.
RIVALS: dict[str, Callable[[float], Method]] = {
    "Convex": lambda step: partial(_published, step_sizes=(step, 1), polish=False),
    "Convex+Gradient": lambda step: partial(
        _published, step_sizes=(TUNED["Convex"], step), polish=True
    ),
    "Gradient": lambda step: partial(_on_pairs, _gradient, step_size=step),
    "EM": lambda ridge: partial(_on_pairs, _em, ridge=ridge),
}
GRIDS = dict.fromkeys(RIVALS, (0.1, 0.3, 1, 3, 10)) | {"EM": (1e-9, 1e-7, 1e-5, 1e-3, 1e-1, 1, 10)}
TUNED: dict[str, float] = {"Convex": 1.0, "Convex+Gradient": 0.3, "Gradient": 1.0, "EM": 1e-5}

METHODS: dict[str, Method] = {name: make(TUNED[name]) for name, make in RIVALS.items()} | {
    "liefit": partial(learner, **OURS),
    "random start": partial(_on_pairs, _random_start, step="midpoint"),
    "squared loss": partial(learner, **OURS, loss="squared"),
    "forward step": partial(learner, family="dense"),
    "midpoint step": partial(learner, family="dense", step="midpoint"),
    "no disentangling": partial(learner, **OURS, disentangle=None),
    "ICA": partial(learner, **OURS, disentangle="ica"),
    "bounded": partial(learner, **OURS, disentangle="bounded"),
    "EM, midpoint step": partial(RIVALS["EM"](TUNED["EM"]), step="midpoint"),
    "WarpLearner's field": _warp_field,
}


INGREDIENTS = {
    "three": [
        "liefit",
        "random start",
        "squared loss",
        "forward step",
        "midpoint step",
        "no disentangling",
        "ICA",
        "bounded",
    ],
    "hard": [
        "liefit",
        "random start",
        "squared loss",
        "forward step",
        "midpoint step",
        "EM, midpoint step",
    ],
    "equal": ["liefit", "ICA", "bounded"],
    "other": ["liefit", "bounded"],
}


def trials(
    faces: np.ndarray, methods: dict[str, Method], recipe: str, seed: int,
    n_faces: int = 50, size: int = 18, noise: float = 0, reach: float = 1,
) -> Iterator[dict[str, Any]]:  # fmt: skip
    """A row for each method on one subset of `faces`. The errors are the worst generator's."""
    rng = np.random.default_rng(seed)
    chosen = synthetic.small_faces(faces[np.sort(rng.permutation(len(faces))[:n_faces])], size)
    bag, truths = make_bag(recipe, chosen, rng, noise, reach)
    case = {"recipe": recipe, "seed": seed, "n_images": len(bag), "size": size, "noise": noise}
    for name, method in methods.items():
        with warnings.catch_warnings(action="ignore"):  # the error tells how the fit went
            results, seconds = timed(partial(method, bag, len(truths)), time.process_time)
        for suffix, matrices in results.items():
            if not suffix or (name == "Gradient" and len(truths) > 1):
                yield case | {
                    "method": name + suffix,
                    "error": matched_errors(truths, matrices).max(),
                    "span_error": max(span_error(truth, matrices) for truth in truths),
                    "seconds": seconds,
                }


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
    """The paper's algorithm on three generators, with one setting varied about REGIME."""
    rows = []
    for factor in REGIME_FACTORS[varied]:
        own = REGIME | {varied: factor * REGIME[varied]}
        epochs = (Settings().n_epochs[0], round(own["epochs"] * Settings().n_epochs[1]))
        anchors = round(own["anchors"] * N_ANCHORS)
        method = partial(learner, solver="adagrad", n_anchors=anchors, n_epochs=epochs)
        case = (max(1, round(own["faces"] * n_faces)), size, 0, own["reach"])
        for row in trials(faces, {"Convex+Gradient": method}, "three", seed, *case):
            about = {
                "reach": own["reach"],
                "faces": case[0],
                "epochs": epochs[1],
                "anchors": anchors,
            }
            rows.append(row | about | {"varied": varied, "factor": factor})
    return pd.DataFrame(rows)
