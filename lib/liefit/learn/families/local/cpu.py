"""The `local` family's passes, fused for the CPU. `Problem` defines what they compute.

Pairs are packed in tiles of shape (d, LANES), so that each inner loop runs over pairs with one
pixel's weights in registers, and a pixel that is blank throughout a tile is skipped.
"""

import math
from contextlib import AbstractContextManager
from typing import Any

import numba
import numpy as np

from liefit.backend import Array
from liefit.backend.kernels import compiled
from liefit.backend.streaming import allocate, mapped, spaced
from liefit.backend.threads import in_threads, serial_blas
from liefit.learn.families.passes.problem import Problem, Sweep
from liefit.learn.families.passes.strengths import NEWTON_ROUNDS, solve_in_lanes
from liefit.learn.pairs.differences import Pairs

LANES = 256
kernel = compiled()
inlined = numba.njit(inline="always", fastmath=True)


class StencilProblem(Problem):
    def running(self) -> AbstractContextManager[Any]:
        return serial_blas()

    def pack(self, pairs: Pairs) -> None:
        self.features = None  # the tiles take their place
        self.around = np.ascontiguousarray(self.family.surroundings.T, np.uint64)
        self.order = _by_rarest_pixel(pairs.differences)
        self.places = np.argsort(self.order)
        self.point_tiles = _tiled(pairs.points, self.order)
        self.difference_tiles = _tiled(pairs.differences, self.order)
        self.energy_tiles = _tiled(self.energies[:, None], self.order)[:, 0].astype(float)
        inked: Array = self.point_tiles.any(axis=2)
        inked = inked[:, self.around].any(axis=2)
        self.pixels = [np.flatnonzero(tile) for tile in inked | self.difference_tiles.any(axis=2)]

    def sweep(self, generators: Array, penalty: float, keep_duals: bool) -> Sweep:
        weights = _by_pixel(generators)
        n_tiles = len(self.pixels)
        count = len(generators)
        strengths = np.empty((n_tiles, count, LANES), np.float32)
        scales, squares, overlaps = np.zeros((3, n_tiles, LANES), np.float32)
        duals = allocate(self.point_tiles.shape, scales) if keep_duals else None

        def work(thread: int, n_threads: int) -> np.ndarray:
            pull = np.zeros_like(weights)
            scratch = np.empty_like(self.point_tiles[0])
            for i in range(thread, n_tiles, n_threads):
                tile = (self.pixels[i], self.around, self.point_tiles[i])
                gram, projections = _moments(*tile, weights, self.difference_tiles[i])
                given = (gram, projections, self.energy_tiles[i])
                strengths[i], scales[i] = solve_in_lanes(*given, penalty, NEWTON_ROUNDS[self.loss])
                out = scratch if duals is None else duals[i]
                squares[i], overlaps[i] = _residuals(
                    *tile, weights, self.difference_tiles[i], strengths[i], scales[i], out
                )
                _pull(*tile, strengths[i], out, pull)
            return pull

        pull = np.sum(in_threads(work), axis=0).transpose(1, 2, 0)
        by_pair = strengths.transpose(0, 2, 1).reshape(n_tiles * LANES, count)[self.places]
        scales, squares, overlaps = (a.ravel()[self.places] for a in (scales, squares, overlaps))
        return Sweep(by_pair, scales, squares, overlaps, pull, duals)

    def normal_sweep(self, generators: Array, duals: Array, weights: Array) -> Array:
        stencils = _by_pixel(generators)
        weight_tiles = _tiled(weights[:, None], self.order)

        def work(thread: int, n_threads: int) -> np.ndarray:
            pull = np.zeros_like(stencils)
            for i in range(thread, len(self.pixels), n_threads):
                tile = (self.pixels[i], self.around, self.point_tiles[i])
                products = _correlate(*tile, stencils, duals[i]) * weight_tiles[i]
                _pull(*tile, products, duals[i], pull)
            return pull

        return np.sum(in_threads(work), axis=0).transpose(1, 2, 0)


def _by_rarest_pixel(differences: np.ndarray) -> np.ndarray:
    """Order the pairs so that the few which touch the margins fall into few tiles."""
    rarest_first = np.argsort((spaced(differences, 4000) != 0).sum(axis=0), kind="stable")
    rarest = mapped(lambda rows: (rows != 0).take(rarest_first, axis=1).argmax(axis=1), differences)
    return np.argsort(rarest, kind="stable")


def _tiled(rows: np.ndarray, order: np.ndarray) -> np.ndarray:
    n_tiles = math.ceil(len(rows) / LANES)
    tiles = allocate((n_tiles, rows.shape[1], LANES), np.empty(0, np.float32))
    for index, tile in enumerate(tiles):
        block = rows[order[index * LANES : (index + 1) * LANES]]
        tile[:, : len(block)] = block.T
    return tiles


def _by_pixel(generators: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(generators.transpose(2, 0, 1), np.float32)


@inlined
def _nine(table: Array, row: int) -> Array:
    """Return a row of nine values as a tuple, which the compiler keeps in registers."""
    v = table[row]
    return v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8]


@inlined
def _tangent(w: Array, x: Array, at: Array, i: int) -> Array:
    above = w[0] * x[at[0], i] + w[1] * x[at[1], i] + w[2] * x[at[2], i]
    level = w[3] * x[at[3], i] + w[4] * x[at[4], i] + w[5] * x[at[5], i]
    return above + level + w[6] * x[at[6], i] + w[7] * x[at[7], i] + w[8] * x[at[8], i]


@kernel
def _moments(pixels: Array, around: Array, x: Array, weights: Array, delta: Array) -> Array:
    """Return JᵀJ (its lower triangle) and Jᵀδ. Taking four pixels at a time saves loads."""
    count = weights.shape[1]
    sums = np.zeros((count + 1, count, LANES), np.float32)
    rows = np.zeros((count + 1, 4, LANES), np.float32)
    for start in range(0, len(pixels), 4):
        for slot in range(4):
            if start + slot >= len(pixels):
                rows[:, slot] = 0
                continue
            pixel = pixels[start + slot]
            at = _nine(around, pixel)
            for k in range(count):
                w = _nine(weights[pixel], k)
                for i in range(LANES):
                    rows[k, slot, i] = _tangent(w, x, at, i)
            for i in range(LANES):
                rows[count, slot, i] = delta[pixel, i]
        for k in range(count + 1):
            for j in range(min(k + 1, count)):
                for i in range(LANES):
                    first = rows[k, 0, i] * rows[j, 0, i] + rows[k, 1, i] * rows[j, 1, i]
                    second = rows[k, 2, i] * rows[j, 2, i] + rows[k, 3, i] * rows[j, 3, i]
                    sums[k, j, i] += first + second
    return sums[:count].astype(np.float64), sums[count].astype(np.float64)


@kernel
def _residuals(
    pixels: Array,
    around: Array,
    x: Array,
    weights: Array,
    delta: Array,
    strengths: Array,
    scales: Array,
    duals: Array,
) -> Array:
    """Fill `duals`, and return ‖r‖² and ⟨r, δ⟩."""
    squares = np.zeros(LANES)
    overlaps = np.zeros(LANES)
    residual = np.empty(LANES, np.float32)
    inverse = np.float32(1) / scales
    for pixel in pixels:
        at = _nine(around, pixel)
        for i in range(LANES):
            residual[i] = delta[pixel, i]
        for k in range(len(strengths)):
            w = _nine(weights[pixel], k)
            for i in range(LANES):
                residual[i] -= strengths[k, i] * _tangent(w, x, at, i)
        for i in range(LANES):
            squares[i] += residual[i] * residual[i]
            overlaps[i] += residual[i] * delta[pixel, i]
            duals[pixel, i] = residual[i] * inverse[i]
    return squares, overlaps


@kernel
def _correlate(pixels: Array, around: Array, x: Array, weights: Array, duals: Array) -> Array:
    """Return Jᵀu."""
    products = np.zeros((weights.shape[1], LANES), np.float32)
    for pixel in pixels:
        at = _nine(around, pixel)
        for k in range(len(products)):
            w = _nine(weights[pixel], k)
            for i in range(LANES):
                products[k, i] += duals[pixel, i] * _tangent(w, x, at, i)
    return products


@kernel
def _pull(
    pixels: Array, around: Array, x: Array, strengths: Array, duals: Array, pull: Array
) -> None:
    """Add the tile's adjoint to `pull`."""
    for pixel in pixels:
        at = _nine(around, pixel)
        for k in range(len(strengths)):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = s8 = np.float32(0)
            for i in range(LANES):
                u = strengths[k, i] * duals[pixel, i]
                s0 = s0 + u * x[at[0], i]
                s1 = s1 + u * x[at[1], i]
                s2 = s2 + u * x[at[2], i]
                s3 = s3 + u * x[at[3], i]
                s4 = s4 + u * x[at[4], i]
                s5 = s5 + u * x[at[5], i]
                s6 = s6 + u * x[at[6], i]
                s7 = s7 + u * x[at[7], i]
                s8 = s8 + u * x[at[8], i]
            for j, value in enumerate((s0, s1, s2, s3, s4, s5, s6, s7, s8)):
                pull[pixel, k, j] += value
