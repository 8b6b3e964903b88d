"""A family that the package has never heard of."""

from dataclasses import dataclass

import liefit
import numpy as np
from liefit.learn.families import FAMILIES, Family


@dataclass(frozen=True)
class Diagonal(Family):
    """Each value grows at a rate of its own."""

    name = "diagonal"
    scales: np.ndarray

    @classmethod
    def build(cls, pairs, request, rng):
        return cls(np.sqrt(np.mean(pairs.points**2, axis=0)))

    @property
    def size(self):
        return len(self.scales)

    def features(self, points):
        return points / self.scales

    def expand(self, coefficients):
        return coefficients

    def contract(self, generators):
        return generators

    def forward(self, generators, features):
        return features[:, None] * generators

    def adjoint(self, strengths, duals, features):
        return strengths.T @ (duals * features)

    def move(self, generators, strengths, points, n_steps, bounds, basis):
        return points * np.exp(strengths @ generators / self.scales)


def test_it_is_fitted_certified_applied_and_reloaded(rng, monkeypatch, tmp_path):
    monkeypatch.setitem(FAMILIES, Diagonal.name, Diagonal)
    rates = np.array([1, -2, 0, 0.5])
    x = rng.uniform(1, 2, (200, 4))
    y = x * np.exp(rng.uniform(-0.1, 0.1, (200, 1)) * rates)

    model = liefit.TransformationLearner(1, family="diagonal", step="midpoint").fit_pairs(x, y)
    assert model.certificate_.converged
    assert model.certificate_.rank == 1

    result = np.log(model.apply(x, 0, 1) / x)
    np.testing.assert_allclose(result / result[0, 0], np.tile(rates, (200, 1)), atol=0.02)
    np.testing.assert_allclose(model.apply(x, 0, 30), x * np.exp(30 * result), rtol=1e-9)

    model.save(tmp_path / "model.npz")
    loaded = liefit.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.apply(x, 0, 2), model.apply(x, 0, 2))
