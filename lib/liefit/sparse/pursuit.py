"""Sparse codes, by order-recursive matching pursuit."""

import numpy as np
from scipy.sparse import csr_array

from liefit.backend import Array, blocks, squared_norms
from liefit.backend.kernels import compiled
from liefit.backend.threads import for_each


def encode(
    samples: np.ndarray,
    atoms: np.ndarray,
    sparsity: int,
    enough: float = 0,
    seen: np.ndarray | None = None,
) -> csr_array:
    """Code each sample by up to `sparsity` atoms, or until its squared residual is `enough`.

    With `seen`, only those entries count, and the others of `samples` must be zero.
    """
    sparsity = min(sparsity, len(atoms))
    gram = atoms @ atoms.T
    chosen = np.zeros((len(samples), sparsity), np.int64)
    weights = np.zeros((len(samples), sparsity))
    parts = list(blocks(len(samples), 1, 256))
    masks = np.empty((len(samples), 0), bool) if seen is None else seen
    by_entry = np.ascontiguousarray(atoms.T, np.float32)
    squares = by_entry**2

    def work(rows: slice) -> None:
        block = samples[rows]
        whole = seen is None
        norms = np.tile(np.diag(gram), (len(block), 1)) if whole else masks[rows] @ squares
        norms = norms.astype(gram.dtype, copy=False)
        moments = (block @ atoms.T, norms, squared_norms(block), gram)
        _pursue(*moments, by_entry, masks[rows], enough, chosen[rows], weights[rows])

    for_each(work, parts, len(parts) > 4)
    starts = np.arange(len(samples) + 1) * sparsity
    codes = csr_array((weights.ravel(), chosen.ravel(), starts), (len(samples), len(atoms)))
    codes.eliminate_zeros()
    return codes


@compiled()
def _pursue(
    overlaps: Array,
    norms: Array,
    energies: Array,
    gram: Array,
    by_entry: Array,
    masks: Array,
    enough: float,
    chosen: Array,
    weights: Array,
) -> None:
    """Run Gram-Schmidt on the chosen atoms, keeping every atom's overlap with each direction."""
    m = len(gram)
    directions = np.empty((chosen.shape[1], m))
    masked = np.empty(m, np.float32)
    for i in range(len(overlaps)):
        overlap = overlaps[i]
        norm = norms[i]
        energy = energies[i]
        entries = np.flatnonzero(masks[i])
        count = 0
        while count < chosen.shape[1] and energy > max(enough, 1e-14 * energies[i]):
            best = -1
            gain = 0.0
            for j in range(m):
                if norm[j] > 1e-5 and overlap[j] ** 2 > gain * norm[j]:
                    best = j
                    gain = overlap[j] ** 2 / norm[j]
            if best < 0:
                break
            new = directions[count]
            length = np.sqrt(norm[best])
            _overlaps_on(entries, by_entry, best, masked)
            for j in range(m):
                new[j] = masked[j] if masks.shape[1] else gram[best, j]
            for earlier in range(count):
                share = directions[earlier, best]
                for j in range(m):
                    new[j] -= share * directions[earlier, j]
            weight = overlap[best] / length
            for j in range(m):
                new[j] /= length
                overlap[j] -= weight * new[j]
                norm[j] -= new[j] ** 2
            chosen[i, count] = best
            weights[i, count] = weight
            energy = energy - gain
            count += 1
        for step in range(count - 1, -1, -1):
            for later in range(step + 1, count):
                weights[i, step] -= directions[step, chosen[i, later]] * weights[i, later]
            weights[i, step] /= directions[step, chosen[i, step]]


@compiled()
def _overlaps_on(entries: Array, by_entry: Array, atom: int, out: Array) -> None:
    """Write one atom's overlap with every atom. A pass takes four entries, to save writes."""
    out[:] = 0
    spare = len(entries) % 4
    for entry in entries[:spare]:
        value = by_entry[entry, atom]
        for j in range(len(out)):
            out[j] += value * by_entry[entry, j]
    for first in range(spare, len(entries), 4):
        a = by_entry[entries[first]]
        b = by_entry[entries[first + 1]]
        c = by_entry[entries[first + 2]]
        d = by_entry[entries[first + 3]]
        values = (a[atom], b[atom], c[atom], d[atom])
        for j in range(len(out)):
            out[j] += values[0] * a[j] + values[1] * b[j] + values[2] * c[j] + values[3] * d[j]
