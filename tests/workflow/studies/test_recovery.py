"""Known generators, recovered from a shuffled bag."""

from itertools import islice

import numpy as np
import pytest
from liefit import TransformationLearner
from liefit.learn.families import Dense
from liefit.learn.families.passes.problem import Problem
from liefit.learn.pairs.differences import Pairs
from liefit_workflow.baselines.em import em_steps
from liefit_workflow.data import synthetic
from liefit_workflow.studies import manifolds, recovery
from liefit_workflow.studies.matching import matched_errors, span_cosines, span_error
from scipy.linalg import expm
from skimage.data import lfw_subset

FACES = np.round(255 * lfw_subset()[:100]).astype(np.uint8)


@pytest.mark.parametrize("size", [7, 8])
def test_the_sinc_derivative_generates_shifts(size):
    wave = np.sin(2 * np.pi * (np.arange(size) + np.array([[0], [0.3]])) / size)
    np.testing.assert_allclose(
        expm(0.3 * synthetic.sinc_derivative(size)) @ wave[0], wave[1], atol=1e-9
    )


def test_matching_ignores_order_sign_and_scale(rng):
    truths = rng.normal(size=(3, 5, 5))
    assert matched_errors(truths, -2 * truths[::-1]).max() < 1e-12
    mixed = np.tensordot(rng.normal(size=(3, 3)), truths, 1)
    assert span_error(truths[0], mixed) < 1e-12 < 0.1 < matched_errors(truths, mixed).max()


@pytest.mark.parametrize(
    ("recipe", "method", "size", "limit"),
    [
        ("one", "liefit", 9, 0.005),
        ("hard", "liefit", 10, 0.05),
        ("other", "liefit", 9, 0.15),
        ("equal", "bounded", 10, 0.02),
        ("equal", "ICA", 10, 0.15),
        ("one", "Convex+Gradient", 8, 0.35),
        ("one", "Gradient", 8, 0.35),
    ],
)
def test_known_generators_are_recovered(recipe, method, size, limit):
    table = recovery.compare(FACES, [method], recipe=recipe, seed=7, n_faces=25, size=size)
    assert table.error[0] < limit


def test_em_finds_the_generator_and_the_noise_of_its_own_model(rng):
    x = rng.normal(size=(2000, 5))
    truth = rng.normal(size=(5, 5))
    deltas = rng.normal(size=(2000, 1)) * x @ truth.T + 0.05 * rng.normal(size=x.shape)
    problem = Problem(family := Dense.around(x), Pairs(x, deltas), "squared")
    coefficients, noise = next(islice(em_steps(problem, 1, 1e-8, rng), 19, None))
    assert span_error(truth, family.expand(coefficients) @ family.whitening) < 0.01
    assert noise == pytest.approx(0.05**2, rel=0.1)


def test_the_kernel_family_follows_the_curve_one_way_round(rng):
    points = synthetic.petal_curve(1000, rng)[0]
    held_out, truths = synthetic.petal_curve(500, rng)
    model = TransformationLearner(1, "kernel").fit(100 * points + 5)
    tangents = model.tangents(100 * held_out + 5)
    assert span_cosines(truths[:, 0], tangents).mean() > 0.999
    assert len(set(np.sign(np.sum(truths * tangents, axis=(1, 2))))) == 1
    x, y = (model.apply(100 * held_out + 5, 0, 2).T - 5) / 100
    assert np.abs(np.hypot(x, y) - 1 - 0.3 * np.cos(5 * np.arctan2(y, x))).mean() < 0.01
    with pytest.raises(ValueError, match="vector fields"):
        model.matrices()


def test_the_two_body_rotation_is_found():
    assert manifolds.two_body(1).cosine.min() > 0.9999


@pytest.mark.parametrize(
    "settings",
    [{"family": "kernel", "step": "exponential"}, {"family": "local", "solver": "adagrad"}],
)
def test_settings_that_exclude_each_other_are_refused(settings, blobs):
    with pytest.raises(ValueError, match=settings["family"]):
        TransformationLearner(**settings).fit(blobs)
