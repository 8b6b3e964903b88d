"""Choose the generators within their span. Each method returns a K × K matrix that mixes them.

scikit-learn is imported where it is used: the jobs before this stage would wait seconds for it.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

BOX_ROUNDS = 20
BOX_PAIRS = 20_000  # each is two constraints of a linear programme
NEAR_ICA_STEPS = 20  # enough for axes that lie near those of Theorem 3.4
STANDARD_ERRORS = 5  # of a cosine, within which tangents count as orthogonal
MOST_COSINE = 0.1


@dataclass(frozen=True)
class Usage:
    """How the pairs use the generators."""

    strengths: np.ndarray  # (n_pairs, K)
    lengths: np.ndarray  # of the differences
    misfits: np.ndarray  # of the residuals

    @property
    def votes(self) -> np.ndarray:
        """The strengths divided by each pair's length, or by less where it fits closely."""
        uncertainty = np.minimum(self.lengths, 3 * self.misfits)
        return self.strengths / np.maximum(uncertainty, 0.25 * self.lengths.mean())[:, None]

    @property
    def trusted(self) -> np.ndarray:
        """The strengths of the pairs that the generators fit about as well as they fit most."""
        shares = self.misfits / np.maximum(self.lengths, 1e-30)
        return self.strengths[shares <= max(0.05, 3 * np.median(shares))]


def by_svd(usage: Usage, gram: np.ndarray) -> np.ndarray:
    """Take the axes of `by_ica` if they satisfy Theorem 3.4 too, and else the theorem's own.

    The theorem fixes the axes only to sampling error, which is large where two shares are close.
    """
    from sklearn.exceptions import ConvergenceWarning

    try:
        with warnings.catch_warnings(action="error", category=ConvergenceWarning):
            mixing = by_ica(usage, gram, max_iter=NEAR_ICA_STEPS)
    except ConvergenceWarning:
        return decorrelate(usage.votes, gram)
    products = mixing @ gram @ mixing.T
    squares = np.diag(products)
    chance = min(MOST_COSINE, STANDARD_ERRORS / len(usage.trusted) ** 0.5)
    if np.all(np.triu(products, 1) ** 2 <= chance**2 * np.outer(squares, squares)):
        return mixing
    return decorrelate(usage.votes, gram)


def decorrelate(strengths: np.ndarray, gram: np.ndarray) -> np.ndarray:
    """Make the strengths uncorrelated with variance 1, and the tangents orthogonal.

    This is Theorem 3.4. `gram` is mean ⟨A_k x, A_l x⟩. The strengths are centred first: the forward
    step gives blur a mean, which would otherwise leak into every generator.
    """
    covariance = np.atleast_2d(np.cov(strengths.T, bias=True))
    # Equal scales and a trace of ridge keep a transformation that no pair uses.
    scales = np.sqrt(np.mean(strengths**2, axis=0, dtype=float)) + 1e-30
    scales = np.maximum(scales, 1e-3 * scales.max())
    correlation = covariance / np.outer(scales, scales) + 1e-8 * np.eye(len(scales))
    root = scales[:, None] * np.linalg.cholesky(correlation)
    _, rotation = np.linalg.eigh(root.T @ gram @ root)
    return (root @ rotation[:, ::-1]).T


def by_ica(usage: Usage, gram: np.ndarray, max_iter: int = 1000) -> np.ndarray:
    """Make the strengths independent. It starts from Theorem 3.4, and so needs no seed."""
    from sklearn.decomposition import FastICA

    mixing = decorrelate(usage.trusted, gram)
    white = (usage.trusted - usage.trusted.mean(axis=0)) @ np.linalg.inv(mixing)
    ica = FastICA(whiten=False, w_init=np.eye(len(gram)), max_iter=max_iter).fit(white)
    return ica.components_ @ mixing


def by_bounds(usage: Usage, gram: np.ndarray) -> np.ndarray:
    """Find the smallest box around strengths that each fill a range with sharp ends.

    Its error falls as 1/n, where that of any moment falls as 1/√n. Each face of the box in turn
    is a linear programme, since the determinant is linear in each column.
    """
    from scipy.optimize import linprog

    mixing = by_ica(usage, gram)
    strengths = usage.trusted[:BOX_PAIRS] @ np.linalg.inv(mixing)
    faces = np.diag(1 / (np.abs(strengths).max(axis=0) + 1e-6))
    walls = np.concatenate([strengths, -strengths])
    for _ in range(BOX_ROUNDS):
        before = faces.copy()
        for k in range(len(faces)):
            gain = np.linalg.inv(faces)[k]
            faces[:, k] = linprog(-gain, walls, np.ones(len(walls)), bounds=(-1e6, 1e6)).x
        if np.allclose(faces, before, atol=1e-6):
            break
    return np.linalg.solve(faces, mixing)


Method = Callable[[Usage, np.ndarray], np.ndarray]
METHODS: dict[str, Method] = {"svd": by_svd, "ica": by_ica, "bounded": by_bounds}
