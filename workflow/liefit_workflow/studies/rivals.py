"""The methods of Figure 1, and ours with each ingredient changed."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from liefit.io.items import as_items
from liefit.learn.families import Dense, Sampled
from liefit.learn.families.passes.problem import Problem, State
from liefit.learn.linear import disentangle
from liefit.learn.linear.learner import TransformationLearner
from liefit.learn.linear.settings import Settings
from liefit.learn.linear.span import usage_of
from liefit.learn.linear.stages import STAGES, Fit, choose_axes, run
from liefit.learn.pairs import space
from liefit.learn.pairs.differences import Pairs, gather, pair_indices
from liefit.learn.solvers.adagrad import descend_jointly, least_squares_state, solve_sampled
from liefit.learn.solvers.checkpoint import Checkpoint
from liefit.learn.solvers.factored import random_rows
from liefit.learn.solvers.polish import polish
from liefit.learn.warp.learner import WarpLearner

from liefit_workflow.baselines.em import em_steps
from liefit_workflow.baselines.gradient import gradient_descent
from liefit_workflow.data import synthetic

Method = Callable[..., dict[str, np.ndarray]]  # (bag, K, …) to matrices under a label's suffix
Results = Iterator[tuple[str, np.ndarray]]
OURS: dict[str, Any] = {"family": "dense", "step": "exponential"}
EM_ITERATIONS = 20
N_ANCHORS = 600


def learner(bag: np.ndarray, count: int, **settings: Any) -> dict[str, np.ndarray]:
    model = TransformationLearner(count, n_neighbors=1, device="cpu", **settings)
    return {"": model.fit(bag).matrices()}


def _on_pairs(
    solve: Callable[..., State], bag: np.ndarray, count: int, step: str = "forward", **tuned: Any
) -> dict[str, np.ndarray]:
    """Run a solver on the learner's pairs and whitening, with and without the SVD."""
    x, pairs = _paired(bag, step)
    problem = Problem(Dense.around(pairs.points), pairs, "norm")
    return _matrices(x, problem, solve(problem, pairs, count, np.random.default_rng(0), **tuned))


def _paired(bag: np.ndarray, step: str) -> tuple[np.ndarray, Pairs]:
    x = as_items(bag).working_rows
    return x, gather(x, pair_indices(space.connect(x, 1, "exact"), 1, step), step)[0]


def _matrices(x: np.ndarray, problem: Any, state: State) -> dict[str, np.ndarray]:
    matrices = problem.family.expand(state.coefficients) @ problem.family.whitening
    tangents = (x @ matrices.mT).reshape(len(matrices), -1).astype(float)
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
    start = random_rows(problem, count, rng) / problem.family.size**0.5
    return polish(problem, start, penalty, pairs)


def _published(bag: np.ndarray, count: int, step_sizes: tuple[float, float], polish: bool) -> Any:
    return learner(
        bag, count, solver="adagrad", n_anchors=N_ANCHORS, step_sizes=step_sizes, polish=polish
    )


def _warp_field(bag: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """Return each learned motion as a matrix, with the derivative of the true generators."""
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
TUNED: dict[str, float] = {"Convex": 1.0, "Convex+Gradient": 0.3, "Gradient": 1.0, "EM": 0.1}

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


SOLVER_CHANGES = ["liefit", "random start", "squared loss", "forward step", "midpoint step"]
INGREDIENTS = {
    "three": [*SOLVER_CHANGES, "no disentangling", "ICA", "bounded"],
    "hard": [*SOLVER_CHANGES, "EM, midpoint step"],
    "equal": ["liefit", "ICA", "bounded"],
    "other": ["liefit", "bounded"],
}


def _both_published(bag: np.ndarray, count: int, names: Sequence[str]) -> Results:
    step_sizes = (TUNED["Convex"], TUNED["Convex+Gradient"])
    settings = Settings(n_transformations=count, step_sizes=step_sizes)
    rng = np.random.default_rng(0)
    x, pairs = _paired(bag, "forward")
    problem = Problem(family := Sampled.around(pairs, N_ANCHORS, rng), pairs, "norm")
    strengths, solution = solve_sampled(problem, settings, rng, Checkpoint())
    yield "Convex", _matrices(x, problem, least_squares_state(problem, solution))[""]
    problem = Problem(family.freed(), pairs, "norm")
    start = problem.family.contract(family.expand(solution))
    solution = descend_jointly(problem, strengths, start, settings, rng, Checkpoint())[1]
    yield "Convex+Gradient", _matrices(x, problem, least_squares_state(problem, solution))[""]


def _each_choice_of_axes(bag: np.ndarray, count: int, names: Sequence[str]) -> Results:
    settings = Settings(n_transformations=count, n_neighbors=1, device="cpu", **OURS)
    fit = Fit(as_items(bag), settings)
    for name in names:
        fit.settings = settings.model_copy(update={"disentangle": AXES[name]})
        model = run(fit, {"axes": choose_axes} if fit.span else STAGES)
        yield name, model.generators.matrices(bag[0].size)


AXES = {"liefit": "svd", "no disentangling": None, "ICA": "ica", "bounded": "bounded"}
# Methods that begin alike do that part once. Each is timed from the common start.
TOGETHER = {("Convex", "Convex+Gradient"): _both_published, tuple(AXES): _each_choice_of_axes}


def runs(bag: np.ndarray, count: int, methods: dict[str, Method]) -> Iterator[Results]:
    left = dict(methods)
    for group, run_together in TOGETHER.items():
        names = [name for name in group if methods.get(name) is METHODS[name]]
        if len(names) > 1:
            yield run_together(bag, count, names)
            left = {name: method for name, method in left.items() if name not in names}

    def alone(name: str) -> Results:
        for suffix, matrices in left[name](bag, count).items():
            if not suffix or (name == "Gradient" and count > 1):
                yield name + suffix, matrices

    yield from map(alone, left)
