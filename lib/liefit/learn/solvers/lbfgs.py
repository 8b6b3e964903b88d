"""L-BFGS on the array namespace. SciPy's works in double precision on the host only."""

from collections import deque
from collections.abc import Callable

import numpy as np

from liefit.backend import Array, namespace, on_host
from liefit.learn.families.passes.problem import Problem, State

MEMORY = 8  # pairs of steps and gradients kept
BACKTRACKS = 12  # each at least halves the step


def descend(problem: Problem, state: State, n_steps: int) -> State:
    """Take up to `n_steps` steps from `state`. Stop where rounding hides any further descent."""
    history: deque[tuple[Array, Array, Array]] = deque(maxlen=MEMORY)
    precondition = problem.preconditioner(state)
    for _ in range(n_steps):
        moved = _line_search(problem, state, _direction(state.gradient, history, precondition))
        if moved is None:
            break
        step = moved.coefficients - state.coefficients
        change = moved.gradient - state.gradient
        if float(curvature := _dot(step, change)) > 0:
            history.append((step, change, curvature))
        state = moved
    return state


def _direction(
    gradient: Array,
    history: deque[tuple[Array, Array, Array]],
    precondition: Callable[[Array], Array],
) -> Array:
    """Apply the two-loop recursion (Nocedal and Wright, Algorithm 7.4)."""
    direction = -gradient
    shares = []
    for step, change, curvature in reversed(history):
        shares.append(_dot(step, direction) / curvature)
        direction = direction - shares[-1] * change
    direction = precondition(direction)
    if history:
        _, change, curvature = history[-1]
        direction = direction * (curvature / (abs(_dot(change, precondition(change))) + 1e-30))
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction = direction + (share - _dot(change, direction) / curvature) * step
    return direction


def _line_search(problem: Problem, state: State, direction: Array) -> State | None:
    slope = float(_dot(state.gradient, direction))
    length = 1.0
    rounding = float(namespace(direction).finfo(direction.dtype).eps) * state.objective
    for _ in range(BACKTRACKS if slope < 0 else 0):
        trial = problem.evaluate(state.coefficients + length * direction, state.penalty)
        rise = trial.objective - state.objective
        # Where rounding hides the decrease, the slope still shows it (Hager and Zhang, 2005).
        level = rise <= rounding and float(_dot(trial.gradient, direction)) <= -0.8 * slope
        if rise <= 1e-4 * length * slope or level:
            return trial
        length *= min(0.5, max(0.1, -slope * length / (2 * max(rise - slope * length, 1e-30))))
    return None


def _dot(left: Array, right: Array) -> Array:
    """Return the inner product. On a GPU it stays there, so that the recursion never waits."""
    if on_host(left):
        return float(np.sum(left * right))
    return namespace(left).sum(left * right)
