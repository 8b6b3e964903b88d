"""Random strengths that differ in every worker of a data loader, and that a seed repeats."""

import os
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from liefit.learn.warp.editor import CLEAN

_n_forks = 0


def _count_fork() -> None:
    global _n_forks
    _n_forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_count_fork)


@dataclass
class Draws:
    """A loader copies this for each worker and epoch, by a fork or a pickle. Both are counted."""

    seeds: list[int] | None
    rng: np.random.Generator
    process: int  # in which `rng` was seeded
    n_forks: int  # that the process had made by then
    n_pickles: int = 0

    @classmethod
    def from_seed(cls, seed: int | np.random.Generator | None) -> "Draws":
        seeds = None if seed is None else [int(np.random.default_rng(seed).integers(2**63))]
        return cls(seeds, np.random.default_rng(seeds), os.getpid(), _n_forks)

    def strengths(self, deviations: np.ndarray, chance: float) -> np.ndarray:
        """Draw (K,) normal strengths within ±CLEAN. With probability 1 - `chance` all are zero."""
        if self.seeds is None:
            self.rng = np.random.default_rng()
        elif self.process != os.getpid():
            self.seeds = [*self.seeds, (_n_forks - self.n_forks) % 2**32, self.n_pickles]
            self.rng = np.random.default_rng(self.seeds)
            self.process = os.getpid()
            self.n_forks = _n_forks
        tail = ndtr(-CLEAN / np.maximum(deviations, CLEAN / 5))
        strengths = deviations * ndtri(tail + (1 - 2 * tail) * self.rng.random(len(tail)))
        return strengths if self.rng.random() < chance else np.zeros_like(strengths)
