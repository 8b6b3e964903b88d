"""Approximate neighbours. A Faiss index shortlists candidates, whose distances we measure."""

import numpy as np

from liefit.backend import blocks, squared_norms
from liefit.backend.streaming import mapped, row_mean, spaced
from liefit.backend.threads import thread_count
from liefit.learn.pairs.pca import principal_axes

DIMENSIONS = 64
PROBES = 8  # cells searched, of about 2√n
SPARE = 12  # candidates beyond those asked for


def approximate_nearest(x: np.ndarray, k: int, rows: slice) -> tuple[np.ndarray, np.ndarray]:
    """Return what `nearest` would, nearly. The index is seeded, so all shards build the same."""
    import faiss

    faiss.omp_set_num_threads(thread_count())
    mean = row_mean(x)
    axes = principal_axes(spaced(x, 10_000), DIMENSIONS)[0]
    sketch = mapped(lambda block: ((block - mean) @ axes.T).astype(np.float32), x)
    n_cells = max(1, min(int(2 * len(x) ** 0.5), len(x) // 100))
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(sketch.shape[1]), sketch.shape[1], n_cells)
    index.train(np.ascontiguousarray(spaced(sketch, 100 * n_cells)))
    index.add(sketch)
    selves = np.arange(len(x))[rows]
    index.nprobe = PROBES
    candidates = index.search(sketch[rows], min(len(x), 2 * k + SPARE))[1]
    if (short := (candidates < 0).any(axis=1)).any():  # their cells held too few items
        index.nprobe = n_cells
        candidates[short] = index.search(sketch[selves[short]], candidates.shape[1])[1]

    squares = np.empty(candidates.shape, x.dtype)
    for part in blocks(len(selves), candidates.shape[1] * x.shape[1], 2**19):
        differences = x[candidates[part]]
        differences -= x[selves[part], None]
        squares[part] = squared_norms(differences)
    squares[candidates == selves[:, None]] = np.inf
    best = np.lexsort((candidates, squares))[:, :k]
    return np.take_along_axis(candidates, best, 1), np.sqrt(np.take_along_axis(squares, best, 1))
