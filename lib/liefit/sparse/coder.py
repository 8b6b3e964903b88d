"""The estimator of double-sparse dictionaries."""

import math
import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted

from liefit.io import storage
from liefit.io.items import fits_shape
from liefit.learn.estimator import Estimator
from liefit.sparse import published, refined
from liefit.sparse.atoms import basis_matrix
from liefit.sparse.settings import CoderSettings

MAX_VALUES = 4096  # of a sample; the basis and the moments have the square of it


@dataclass(eq=False, repr=False)
class DoubleSparseCoder(Estimator):
    """Learns atoms that are sparse in a fixed basis, and of which each sample uses a few.

    Args:
        n_atoms: m, the size of the dictionary.
        code_sparsity: k, the most atoms in a sample.
        atom_sparsity: r, the most basis vectors in an atom. None leaves atoms dense.
        method: "refined", which also takes NaN for missing entries; "published"; or the
            baselines "arora" (dense atoms) and "arora_ht" (cut to r entries).
        basis: None, "dct", an orthogonal wavelet of PyWavelets, or a matrix of orthonormal columns.
        random_state: A seed, or None.
        image_shape: The shape of samples given as flat rows, for a two-dimensional DCT or wavelet.
        noise: The standard deviation of each entry's noise. Codes stop growing at that level.

    Attributes:
        atoms_: The (m, n) sparse atoms, in the basis. `components_` has them in the samples' space.
    """

    _in_file = ("atoms_", "basis_", "item_shape_", "_fit_settings")

    n_atoms: int = 64
    code_sparsity: int = 6
    atom_sparsity: int | None = 2
    method: str = "refined"
    basis: Any = None
    random_state: int | None = 0
    _: KW_ONLY
    image_shape: tuple[int, ...] | None = None
    noise: float = 0.0

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn from samples of shape (p, n), or from patches of shape (p, h, w[, c])."""
        settings = CoderSettings.parse(self.get_params())
        rows, shape = _as_rows(X, settings.image_shape)
        n = rows.shape[1]
        m = settings.n_atoms
        k = settings.code_sparsity
        r = n if settings.method == "arora" else settings.atom_sparsity or n
        if n > MAX_VALUES:
            raise ValueError(
                f"a sample has {n} values, past the limit of {MAX_VALUES}; use patches"
            )
        if k > m or r > n:
            raise ValueError(
                f"code_sparsity can be at most n_atoms={m}, and atom_sparsity n_features={n}"
            )
        if np.count_nonzero(np.nan_to_num(rows).any(axis=1)) < m:
            raise ValueError(
                f"too few samples: n_atoms={m} needs as many that are not all zero; "
                f"n_samples={len(rows)}"
            )
        basis = basis_matrix(self.basis, shape)
        scale = math.sqrt(np.nanmean(rows**2) * n / k)
        samples = refined.Samples.from_rows(rows / scale, basis)
        rng = np.random.default_rng(settings.random_state)

        if settings.method == "refined":
            atoms = refined.learn(samples, m, k, r, settings.noise / scale, rng)
        elif samples.seen is not None:
            raise ValueError("the samples contain NaN, which only method='refined' takes")
        else:
            values = samples.to_basis(samples.values)
            atoms = published.spectral_start(values, m, k, r, self.method, settings.noise > 0, rng)
            if len(atoms) < m:
                message = f"The spectral start found {len(atoms)} of {m} atoms; the rest are zero. "
                warnings.warn(message + "Use more samples, or method='refined'.", stacklevel=2)
            atoms = np.pad(published.descend(values, atoms, m, k, r), ((0, m - len(atoms)), (0, 0)))
        self.atoms_ = csr_array(atoms)
        self.basis_ = basis
        self.item_shape_ = shape
        self._fit_settings = settings
        self._note_columns(X)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the (p, m) codes of the samples. NaN marks a missing entry."""
        self._check_columns(X)
        rows, shape = _as_rows(X, None)
        if not fits_shape(shape, self.item_shape_):
            raise self._wrong_size(shape, self.item_shape_)
        samples = refined.Samples.from_rows(rows, self.basis_)
        return samples.codes(self.atoms_.toarray(), self.code_sparsity, self.noise).toarray()

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Rebuild (p, n) samples from their codes."""
        atoms = self.components_
        codes = check_array(X)
        if codes.shape[1] != len(atoms):
            raise ValueError(f"expected codes of shape (p, {len(atoms)}), got {codes.shape}")
        return codes @ atoms

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """Return the share of X's squared entries that its codes explain."""
        restored = self.inverse_transform(np.asarray(self.transform(X)))
        rows = _as_rows(X, None)[0]
        return float(1 - np.nansum((rows - restored) ** 2) / (np.nansum(rows**2) or 1))

    def save(self, path: storage.PathLike) -> None:
        """Write a file for `liefit.load`."""
        arrays, header = self.to_file()
        # `transform` reads these two, so they count even if they were set after the fit.
        coding = {"code_sparsity": self.code_sparsity, "noise": self.noise}
        header["settings"] = CoderSettings.parse(header["settings"] | coding).model_dump()
        storage.write(path, arrays, header)

    def to_file(self) -> tuple[storage.Arrays, storage.Header]:
        check_is_fitted(self, "atoms_")
        settings = self._fit_settings.model_dump()
        arrays = {part: getattr(self.atoms_, part) for part in ("data", "indices", "indptr")}
        if not isinstance(settings["basis"], str | None):
            arrays["basis"] = self.basis_
            settings["basis"] = None
        header = {"format": 1, "class": "DoubleSparseCoder", "settings": settings}
        return arrays, header | {"item_shape": self.item_shape_}

    @classmethod
    def from_file(cls, arrays: storage.Arrays, header: storage.Header) -> Self:
        coder = cls(**CoderSettings.parse(header["settings"]).model_dump())
        coder.basis = arrays.get("basis", coder.basis)
        coder._fit_settings = CoderSettings.parse(coder.get_params())
        coder.item_shape_ = tuple(header["item_shape"])
        coder.basis_ = basis_matrix(coder.basis, coder.item_shape_)
        parts = (arrays["data"], arrays["indices"], arrays["indptr"])
        coder.atoms_ = csr_array(parts, (coder.n_atoms, math.prod(coder.item_shape_)))
        coder.atoms_.check_format()
        return coder

    @property
    def components_(self) -> np.ndarray:
        check_is_fitted(self, "atoms_")
        return self.atoms_.toarray() if self.basis_ is None else self.atoms_ @ self.basis_.T

    @property
    def n_features_in_(self) -> int:
        return self.components_.shape[1]

    @property
    def _n_features_out(self) -> int:
        return self.components_.shape[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.method == "refined"
        return tags


def _as_rows(x: ArrayLike, shape: tuple[int, ...] | None) -> tuple[np.ndarray, tuple[int, ...]]:
    array = check_array(x, dtype=float, order="C", allow_nd=True, ensure_all_finite="allow-nan")
    if shape and not fits_shape(array.shape[1:], shape):
        raise ValueError(f"expected samples of shape {shape}, got the shape {array.shape}")
    return array.reshape(len(array), -1), shape or array.shape[1:]
