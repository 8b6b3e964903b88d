"""What proposed landmarks do to a study of shape, beside people's clicks on the same pictures."""

import numpy as np

FEWEST = 10  # pictures
N_SPLITS = 200
N_PERMUTATIONS = 199
LEVEL = 0.05


def procrustes(points: np.ndarray) -> np.ndarray:
    """Return (n, p, 2) points as (n, 2p) shapes, with place, size, turn and mirroring removed."""
    shapes = points - points.mean(axis=1, keepdims=True)
    shapes /= np.linalg.norm(shapes, axis=(1, 2), keepdims=True)
    mean = shapes[0]
    for _ in range(5):
        left, _, right = np.linalg.svd(shapes.mT @ mean)
        shapes = shapes @ left @ right
        mean = shapes.mean(axis=0)
    return shapes.reshape(len(shapes), -1)


def variance_kept(proposed: np.ndarray, clicked: np.ndarray) -> float:
    return float(procrustes(proposed).var(axis=0).sum() / procrustes(clicked).var(axis=0).sum())


def false_differences(first: np.ndarray, second: np.ndarray) -> float:
    """Return how often random halves of the pictures differ in a permutation test of shape.

    One half has its points from `first`, and the other from `second`. No true difference exists.
    """
    rng = np.random.default_rng(0)
    in_first = np.arange(len(first)) < len(first) // 2
    contrast = np.where(in_first, 1 / in_first.sum(), -1 / (~in_first).sum())
    significant = []
    for _ in range(N_SPLITS):
        order = rng.permutation(len(first))
        shapes = procrustes(np.where(in_first[:, None, None], first[order], second[order]))
        shuffled = rng.permuted(np.tile(contrast, (N_PERMUTATIONS, 1)), axis=1)
        larger = np.linalg.norm(shuffled @ shapes, axis=1) >= np.linalg.norm(contrast @ shapes)
        significant.append((1 + larger.sum()) / (1 + N_PERMUTATIONS) <= LEVEL)
    return float(np.mean(significant))
