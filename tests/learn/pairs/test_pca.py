import numpy as np
import pytest
from liefit.learn.pairs.pca import principal_axes, projection_basis, whitening
from sklearn.decomposition import PCA


@pytest.mark.parametrize("shape", [(300, 20), (40, 400)])
def test_axes_match_scikit_learn(shape, rng):
    x = rng.normal(size=shape) * 0.7 ** np.arange(shape[1]) + 3
    expected = PCA(4, svd_solver="full").fit(x)
    axes, variances = principal_axes(x, 4)
    np.testing.assert_allclose(np.abs(axes @ expected.components_.T), np.eye(4), atol=1e-4)
    np.testing.assert_allclose(
        variances * len(x) / (len(x) - 1), expected.explained_variance_, 1e-5
    )


def test_the_basis_is_orthonormal_and_spans_the_mean(rng):
    x = rng.normal(size=(100, 12)) + 2
    basis = projection_basis(x, 5)
    np.testing.assert_allclose(basis @ basis.T, np.eye(5), atol=1e-10)
    np.testing.assert_allclose(x.mean(0) @ basis.T @ basis, x.mean(0))


def test_whitening_gives_an_identity_moment(rng):
    x = rng.normal(size=(500, 4)) @ rng.normal(size=(4, 4)) + 1
    white = x @ whitening(x, ridge=1e-9)
    np.testing.assert_allclose(white.T @ white / len(x), np.eye(4), atol=1e-4)


@pytest.mark.parametrize("offset", [0.1, 1000])
def test_single_precision_variances_survive_an_offset(offset, rng):
    x = (rng.normal(size=(2000, 6)) * np.arange(1, 7) + offset).astype(np.float32)
    expected = np.linalg.eigvalsh(np.cov(x.astype(float).T, bias=True))[::-1]
    np.testing.assert_allclose(principal_axes(x, 6)[1], expected, 1e-4)
