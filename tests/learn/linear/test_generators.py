import numpy as np
import pytest
from liefit.learn.families import Dense
from liefit.learn.linear.generators import Generators


@pytest.mark.parametrize("count", [1, 3, 20])
@pytest.mark.parametrize("projected", [False, True])
def test_strengths_are_least_squares_on_the_whole_tangents(count, projected, rng):
    basis = np.linalg.qr(rng.standard_normal((40, 25)))[0].T if projected else None
    side = 25 if projected else 40
    coefficients = rng.standard_normal((count, side**2))
    coefficients[-1] = coefficients[0]  # which leaves the least strengths to choose
    generators = Generators(Dense(np.eye(side)), coefficients, basis, "forward")
    x, y = rng.standard_normal((2, 6, 40))
    x[0] = 0
    expected = [
        np.linalg.lstsq(j.T, d)[0] for j, d in zip(generators.tangents(x), y - x, strict=True)
    ]
    np.testing.assert_allclose(generators.strengths(x, y), expected, atol=1e-5)
