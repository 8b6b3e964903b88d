import numpy as np
import pytest
from liefit.learn.linear.disentangle import Usage, by_svd, decorrelate


def usage(strengths):
    return Usage(strengths, np.ones(len(strengths)), np.zeros(len(strengths)))


def leak(mixing):
    """The largest share of a second true generator in a learned one."""
    sizes = np.sort(np.abs(mixing), axis=1)
    return (sizes[:, -2] / sizes[:, -1]).max()


def test_independence_separates_generators_of_equal_share(rng):
    # Exactly uncorrelated, so that the slight overlap of the tangents turns the SVD's axes.
    strengths = np.linalg.qr(rng.uniform(-1, 1, (3000, 3)))[0] * [30, 30, 15]
    gram = np.eye(3) + 0.03 * (1 - np.eye(3))
    assert leak(decorrelate(strengths, gram)) > 0.2
    assert leak(by_svd(usage(strengths), gram)) < 0.05


@pytest.mark.parametrize("draw", ["uniform", "normal"])
def test_svd_keeps_tangents_orthogonal_where_independent_ones_are_not(rng, draw):
    strengths = getattr(rng, draw)(-1, 1, (3000, 3)) * [1, 0.6, 0.3]
    gram = np.eye(3) + 0.4 * (1 - np.eye(3))
    mixing = by_svd(usage(strengths), gram)
    products = mixing @ gram @ mixing.T
    np.testing.assert_allclose(products, np.diag(np.diag(products)), atol=1e-8)
