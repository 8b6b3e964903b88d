"""Each pair's strengths, given the generators.

With J the pair's tangents, t minimises loss(δ - J t) + ½ λ ‖t‖², so t = (JᵀJ + λρI)⁻¹ Jᵀδ.
For the squared loss ρ = 1. For the unsquared loss ρ = ‖δ - J t‖, which Newton's method finds
as the root of the concave function ρ / ‖δ - J t(ρ)‖ - 1, as in a trust-region subproblem.
"""

import numpy as np

from liefit.backend import Array, blocks, clip, namespace, on_host
from liefit.backend.kernels import compiled

NEWTON_ROUNDS = {"squared": 0, "norm": 16}  # at most; only a pair fitted exactly needs over four
SETTLED = 1e-3  # a relative step; the error left after it is about its square
FLOOR = 1e-3  # of ‖δ‖: below it the norm is rounded off to a parabola, and so has a gradient
TINY = 1e-12


def solve_strengths(
    gram: Array, projections: Array, energies: Array, penalty: float, loss: str
) -> tuple[Array, Array]:
    """Solve for t (n, K) and ρ (n,), given JᵀJ (n, K, K), Jᵀδ (n, K) and ‖δ‖² (n,)."""
    if not on_host(gram):
        return solve_by_eigenvalues(gram, projections, energies, penalty, NEWTON_ROUNDS[loss])
    strengths = np.empty_like(projections)
    scales = np.empty_like(energies)
    for rows in blocks(len(gram), 1, 256):
        lanes = [np.ascontiguousarray(a[rows].T, float) for a in (gram, projections, energies)]
        solved, scales[rows] = solve_in_lanes(*lanes, penalty, NEWTON_ROUNDS[loss])
        strengths[rows] = solved.T
    return strengths, scales


def solve_by_eigenvalues(
    gram: Array, projections: Array, energies: Array, penalty: float, rounds: int
) -> tuple[Array, Array]:
    """Solve on any device, by each pair's eigenvalues."""
    xp = namespace(gram)
    dtype = gram.dtype
    gram, projections, energies = (xp.astype(a, xp.float64) for a in (gram, projections, energies))
    values, vectors = xp.linalg.eigh(gram)
    values = clip(values, low=0.0)
    rotated = (projections[:, None, :] @ vectors)[:, 0, :]
    scale = xp.sqrt(energies) + TINY if rounds else xp.ones_like(energies)
    floor = FLOOR * scale
    for _ in range(rounds):
        shifted = values + penalty * scale[:, None]
        t = rotated / shifted
        residual = energies - xp.sum(t * (rotated + penalty * scale[:, None] * t), axis=1)
        residual = clip(residual, low=TINY**2)
        bend = (penalty * scale) ** 2 * xp.sum(t * t / shifted, axis=1) / residual
        step = (scale - xp.sqrt(residual)) / clip(1 - bend, low=1e-6)
        previous = scale
        scale = xp.maximum(scale - step, floor)
        if bool(xp.all(xp.abs(scale - previous) <= SETTLED * scale)):
            break
    t = vectors @ (rotated / (values + penalty * scale[:, None]))[:, :, None]
    return xp.astype(t[:, :, 0], dtype), xp.astype(scale, dtype)


@compiled()
def solve_in_lanes(
    gram: Array, projections: Array, energies: Array, penalty: float, rounds: int
) -> tuple[Array, Array]:
    """Solve on the CPU, by Cholesky. Pairs run along the last axis, so each loop vectorises."""
    count, n = projections.shape
    scale = np.ones(n)
    floor = np.empty(n)
    for i in range(n if rounds else 0):
        scale[i] = np.sqrt(energies[i]) + TINY
        floor[i] = FLOOR * scale[i]
    factor = np.empty((count, count, n))
    t = np.empty((count, n))
    slope = np.empty((count, n))
    n_moving = n
    for remaining in range(rounds, -1, -1):
        _factorise(gram, penalty, scale, factor)
        _substitute(factor, projections, t, False)
        _substitute(factor, t, t, True)
        if remaining == 0 or n_moving == 0:
            break
        _substitute(factor, t, slope, False)
        residual = energies.copy()
        bend = np.zeros(n)
        for k in range(count):
            for i in range(n):
                residual[i] -= t[k, i] * (projections[k, i] + penalty * scale[i] * t[k, i])
                bend[i] += (penalty * scale[i] * slope[k, i]) ** 2
        n_moving = 0
        for i in range(n):
            square = max(residual[i], TINY**2)
            step = (scale[i] - np.sqrt(square)) / max(1 - bend[i] / square, 1e-6)
            previous = scale[i]
            scale[i] = max(scale[i] - step, floor[i])
            n_moving += abs(scale[i] - previous) > SETTLED * scale[i]
    return t, scale


@compiled()
def _factorise(gram: Array, penalty: float, scale: Array, factor: Array) -> None:
    """Write the lower Cholesky factor of gram + λρI, with reciprocals on its diagonal."""
    entry = np.empty(len(scale))
    for k in range(len(gram)):
        for j in range(k + 1):
            for i in range(len(scale)):
                entry[i] = gram[k, j, i]
            for m in range(j):
                for i in range(len(scale)):
                    entry[i] -= factor[k, m, i] * factor[j, m, i]
            if j < k:
                for i in range(len(scale)):
                    factor[k, j, i] = entry[i] * factor[j, j, i]
            else:
                for i in range(len(scale)):
                    factor[k, k, i] = 1 / np.sqrt(max(entry[i], 0.0) + penalty * scale[i])


@compiled()
def _substitute(factor: Array, right: Array, out: Array, transposed: bool) -> None:
    """Solve with the factor or with its transpose."""
    count, n = right.shape
    entry = np.empty(n)
    for step in range(count):
        k = count - 1 - step if transposed else step
        for i in range(n):
            entry[i] = right[k, i]
        for j in range(k + 1, count) if transposed else range(k):
            row = max(j, k)
            column = min(j, k)
            for i in range(n):
                entry[i] -= factor[row, column, i] * out[j, i]
        for i in range(n):
            out[k, i] = entry[i] * factor[k, k, i]
