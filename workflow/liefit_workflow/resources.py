"""The memory and time to ask a scheduler for, from the size of a job's dataset."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from liefit.io import storage
from liefit.learn.linear.planning import fit_cost, suggested
from liefit.learn.linear.settings import Settings

FLOPS_A_MINUTE = 3e12  # of a few slow cores
PASSES = 500
WARP_FLOPS = 1e9  # as many as take the time that a warp fit spends on an image


def needs(dataset: str, learner: dict[str, Any] | None = None) -> dict[str, int]:
    """Return the megabytes and minutes of a fit, or else of a few passes over the images."""
    n = storage.read(dataset)[1]["n_train"]
    shape = np.load(Path(dataset).with_name("images.npy"), "r").shape[1:]
    values = n * math.prod(shape)
    # Large arrays are mapped onto files, and so run with less than their size.
    memory = 1.5e9 + min(16 * values, 1.6e10)
    flops = 1e4 * values
    if learner is not None and "estimator" in learner:
        flops += WARP_FLOPS * n
    elif learner is not None:
        held, a_pass = fit_cost(Settings.parse(suggested(n, shape) | learner), n, shape)
        memory = memory + held
        flops = flops + PASSES * a_pass
    return {"mem_mb": int(memory / 1e6), "runtime": int(10 + flops / FLOPS_A_MINUTE)}
