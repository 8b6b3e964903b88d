"""How near learned generators, fields or atoms come to known ones, up to order, sign and scale."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def span_error(truth: np.ndarray, learned: np.ndarray) -> float:
    """Return ‖G - P G‖₂ / ‖G‖₂, where P projects onto the span of the `learned` matrices."""
    rows = learned.reshape(len(learned), -1).astype(float)
    fitted = np.linalg.lstsq(rows.T, truth.ravel())[0] @ rows
    return _spectral_norm(truth - fitted.reshape(truth.shape)) / _spectral_norm(truth)


def _spectral_norm(matrix: np.ndarray) -> float:
    """This is a few times faster than the SVD."""
    return float(np.linalg.eigvalsh(matrix.T @ matrix)[-1]) ** 0.5


def matched_errors(truths: np.ndarray, learned: np.ndarray) -> np.ndarray:
    """Return each true matrix's error under the cheapest one-to-one matching."""
    costs = np.array([[span_error(truth, matrix[None]) for matrix in learned] for truth in truths])
    return costs[linear_sum_assignment(costs)]


def span_cosines(truth: np.ndarray, tangents: np.ndarray) -> np.ndarray:
    """Return each point's cosine between (n, d) `truth` and the span of (n, K, d) `tangents`."""
    projected = np.linalg.pinv(tangents, rcond=1e-6) @ (tangents @ truth[:, :, None])
    return np.linalg.norm(projected[:, :, 0], axis=1) / np.linalg.norm(truth, axis=1)


def matched_atoms(truth: np.ndarray, learned: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the Frobenius error up to signs, and each true atom's cosine. Rows are atoms."""
    padded = np.pad(learned, ((0, max(0, len(truth) - len(learned))), (0, 0))).astype(float)
    cosines = truth @ padded.T
    rows, columns = linear_sum_assignment(-np.abs(cosines))
    signs = np.where(cosines[rows, columns] < 0, -1, 1)[:, None]
    return float(np.linalg.norm(truth - signs * padded[columns])), np.abs(cosines[rows, columns])
