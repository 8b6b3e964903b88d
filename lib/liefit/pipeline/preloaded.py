"""What most jobs need. Nothing here may start a thread or touch a GPU, since jobs fork from it."""

import gc
from importlib import import_module

import numpy as np

from liefit.warp.sampling import compose

for module in (
    "snakemake.script", "liefit.learner", "liefit.warp.learner", "liefit.pipeline.findings",
    "matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf",
):  # fmt: skip
    import_module(module)
compose(*np.zeros((2, 1, 2, 1, 1), np.float32))  # Numba sets itself up at its first call
gc.freeze()  # or each fork's collector would copy every page
