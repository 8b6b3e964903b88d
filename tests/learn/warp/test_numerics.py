"""The kernels, flows and passes, against plain versions and closed forms."""

import numpy as np
import pytest
from liefit.imaging import filters, sampling
from liefit.imaging.fields import flow
from liefit.learn.families.passes.problem import Problem
from liefit.learn.pairs.differences import Pairs
from liefit.learn.warp import registration
from liefit.learn.warp.family import MomentProblem, Smooth
from liefit.learn.warp.fields import Fields
from liefit.learn.warp.names import describe
from PIL import Image
from scipy.linalg import expm
from scipy.ndimage import gaussian_filter


def test_kernels_match_their_plain_versions(rng):
    images = rng.random((3, 7, 9, 2))
    first, second = 3 * rng.normal(size=(2, 3, 2, 7, 9))
    plain = sampling.plain_resample(images, first)
    np.testing.assert_allclose(sampling.resample(images, first), plain, atol=1e-5)
    extras = (2 * rng.random((3, 7, 9)), np.tile([0.2, 0.7, 1.1], (3, 1)))
    plain = sampling.plain_resample(images, first, *extras)
    np.testing.assert_allclose(sampling.resample(images, first, *extras), plain, atol=1e-5)
    plain = sampling.plain_compose(first, second)
    np.testing.assert_allclose(sampling.compose(first, second), plain, atol=1e-5)


def test_resizing_is_pillows_bicubic(rng):
    image = rng.random((40, 50)).astype(np.float32)
    expected = Image.fromarray(image).resize((10, 8), Image.Resampling.BICUBIC, (10, 8, 40, 32))
    result = sampling.planes_of(image[None, ..., None], (8, 10), (0.2, 0.2, 0.8, 0.8))
    np.testing.assert_allclose(result[0, 0], expected, atol=1e-5)


def test_the_flow_of_a_linear_field_is_the_matrix_exponential():
    matrix = np.array([[0.1, -0.5], [0.4, -0.2]])
    grid = np.indices((41, 41)) - 20.0
    result = flow(np.tensordot(matrix, grid, 1)[None], 3)[0]
    expected = np.tensordot(expm(matrix) - np.eye(2), grid, 1)
    np.testing.assert_allclose(result[:, 12:29, 12:29], expected[:, 12:29, 12:29], atol=0.01)


def test_diffusion_is_a_gaussian_blur(rng):
    image = gaussian_filter(rng.random((30, 20)), 1.5)
    blurred = image + filters.diffusion(image[None, None], np.array([2.0]))[0, 0]
    np.testing.assert_allclose(blurred, gaussian_filter(image, 2), atol=2e-3)


@pytest.mark.parametrize("n_features", [1, 2])
def test_passes_by_moments_match_the_plain_ones(n_features, rng):
    pairs = Pairs(rng.normal(size=(40, n_features, 30)), rng.normal(size=(40, 30)))
    family = Smooth.around(pairs.points, (5, 6))
    at = rng.normal(size=(3, family.size))
    weights = rng.random(40)
    results = []
    for kind in (Problem, MomentProblem):
        problem = kind(family, pairs, "norm")
        state = problem.evaluate(at, 1.5, keep_duals=True)
        product = problem.normal_product(at, state.sweep.duals, weights)
        results.append((state.objective, state.gradient, state.sweep.overlaps, product))
    for plain, fast in zip(*results, strict=True):
        np.testing.assert_allclose(fast, plain, rtol=1e-6, atol=1e-8)


def test_moments_are_those_of_the_tangents(rng):
    values = rng.normal(size=(4, 5, 3, 4)) * (rng.random((4, 5, 1, 1)) < 0.6)
    features = {c: rng.normal(size=(6, 12)) for c in (0, 1, 3)}
    differences = rng.normal(size=(6, 12))
    tangents = sum(f[:, None] * values[:, c].reshape(4, 12) for c, f in features.items())
    gram, projections = registration.moments(
        Fields(values), registration.Linear(features, differences)
    )
    np.testing.assert_allclose(gram, tangents @ tangents.mT, atol=1e-9)
    np.testing.assert_allclose(projections, np.einsum("nkd,nd->nk", tangents, differences))


Y, X = np.indices((21, 21)) - 10.0
CORNER = np.exp(-((Y + 6) ** 2 + (X - 6) ** 2) / 30)


@pytest.mark.parametrize(
    ("components", "name", "sign"),
    [
        ({1: -Y}, "slant (left … right)", 1),
        ({0: -X, 1: Y}, "rotation (anticlockwise … clockwise)", -1),
        ({0: Y, 1: X}, "size (small … large)", 1),
        ({0: CORNER}, "lift at the top right (down … up)", -1),
        ({0: X, 1: Y}, "diagonal stretch (falling … rising)", -1),
        ({0: Y, 1: -X}, "proportions (tall … wide)", -1),
        ({0: 1 + 0 * Y}, "lift (down … up)", -1),
        ({1: X}, "width (narrow … wide)", 1),
        ({1: X * Y}, "taper (wide top … wide bottom)", 1),
        ({2: X}, "light from the left … right", 1),
        ({2: -CORNER}, "light at the top right (dark … bright)", -1),
    ],
)
def test_a_name_says_what_its_field_does(components, name, sign, rng):
    values = np.zeros((1, 5, 21, 21))
    for component, field in components.items():
        values[0, component] = field
    kind = "light" if 2 in components else "motion"
    (result,), (direction,) = describe(Fields(values), [kind], rng.random((200, 21, 21, 2)))
    assert (str(result), direction) == (name, sign)
