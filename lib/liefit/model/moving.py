"""Items moved along generators, a block at a time."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from liefit.backend import blocks, like, on_host, to_numpy
from liefit.backend.threads import in_threads
from liefit.families import flow

if TYPE_CHECKING:
    from liefit.model.generators import Generators

GPU_VALUES = 2**20  # a smaller batch stays on the CPU, where a loader's forked workers can run it
CACHED_VALUES = 2**17  # a block that stays in the CPU's cache through all its steps
GPU_BLOCK_VALUES = 2**23
BASIS_ROWS = 50  # the fewest items in a block that must repay a pass over a PCA basis
POWER_ROUNDS = 12  # the rate only sets a step size, so it may be rough
RATE_POINTS = 16


def move(
    self: "Generators", x: np.ndarray, strengths: np.ndarray, rates: np.ndarray,
    bounds: tuple[float, float] | None, device: str = "cpu",
) -> np.ndarray:  # fmt: skip
    """(n, d) items by (n, K) strengths, or (1, K) for all. `rates` are the generators' norms."""
    n_steps = flow.step_counts(np.abs(strengths) @ rates)
    there = self.on(device) if x.size > GPU_VALUES else self
    gpu = not on_host(there.coefficients)
    budget = GPU_BLOCK_VALUES if gpu else CACHED_VALUES
    if self.basis is not None:
        budget = max(budget, BASIS_ROWS * x.shape[1])
    moved = np.empty_like(x)
    parts = list(blocks(len(x), x.shape[1], budget))

    def work(thread: int, n_threads: int) -> None:
        for rows in parts[thread::n_threads]:
            own = rows if len(strengths) > 1 else slice(None)
            amounts = like(strengths[own], there.coefficients)
            points = like(x[rows], there.coefficients) if gpu else x[rows]
            ends = there.family.move(
                there.expanded, amounts, points, n_steps[own], bounds, there.basis
            )
            moved[rows] = to_numpy(ends)

    if len(parts) > 1 and not gpu:
        in_threads(work)
    else:
        work(0, 1)
    return moved


def rates(self: "Generators", x: np.ndarray) -> np.ndarray:
    """(K,): how fast each field changes with its point near `x`. For a matrix, about its norm."""
    found = np.zeros(len(self))
    x = x[:RATE_POINTS].astype(float) * (not self.family.linear)
    reach = 1e-3 * x.std() or 1.0
    # Converted once here, or every product below would copy it.
    double = self if self.basis is None else replace(self, basis=self.basis.astype(float))
    for k, strengths in enumerate(np.eye(len(self))):
        field = double.field(strengths[None])
        centre = field(x)
        probes = np.random.default_rng(0).standard_normal(x.shape)
        for _ in range(POWER_ROUNDS):
            probes /= np.linalg.norm(probes, axis=1, keepdims=True) + 1e-300
            probes = (field(x + reach * probes) - centre) / reach
            found[k] = max(found[k], np.linalg.norm(probes, axis=1).max())
    return found
