import pickle
import subprocess
import sys
import warnings

import liefit
import numpy as np
import pytest
from liefit import TransformationLearner
from liefit.learn.linear.settings import Settings
from scipy.linalg import expm
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV

VARIANTS = {
    "local": {},
    "midpoint": {"step": "midpoint", "loss": "squared"},
    "exponential": {"step": "exponential"},
    "dense": {"family": "dense", "n_components": 12},
}


@pytest.fixture(scope="module", params=VARIANTS)
def model(request, blobs):
    return TransformationLearner(3, **VARIANTS[request.param]).fit(blobs[:300])


def test_it_explains_held_out_neighbours(model, blobs):
    assert model.certificate_.converged
    assert model.score(blobs[300:]) > 0.8


def test_score_is_the_projected_share(model, blobs):
    x = blobs[300:].reshape(100, -1)
    y = x[np.argsort(cdist(x, x))[:, 1]]
    tangents = model.tangents(x if model.step == "forward" else (x + y) / 2)
    explained = [np.linalg.qr(t.T)[0].T @ delta for t, delta in zip(tangents, y - x, strict=True)]
    assert model.score(x) == pytest.approx(np.sum(np.square(explained)) / np.sum((y - x) ** 2))


def test_the_flow_is_the_matrix_exponential(model, blobs):
    x = blobs[:5].reshape(5, -1)
    strengths = np.array([1.5, -2, 0.5])
    expected = x @ expm(np.tensordot(strengths, model.matrices(), 1)).T
    np.testing.assert_allclose(model.move(x, strengths, clip=False), expected, atol=2e-3)


def test_tangents_are_the_derivative_of_the_flow(model, blobs):
    ahead, behind = (model.apply(blobs[:4], 1, s, clip=False) for s in (1e-4, -1e-4))
    np.testing.assert_allclose(model.tangents(blobs[:4])[:, 1], (ahead - behind) / 2e-4, atol=1e-6)


def test_each_item_moves_on_its_own(model, blobs, rng):
    strengths = 3 * rng.normal(size=(4, 3))
    alone = [model.move(x[None], s)[0] for x, s in zip(blobs, strengths, strict=False)]
    np.testing.assert_allclose(model.move(blobs[:4], strengths), alone, atol=1e-10)


def test_strengths_invert_a_small_move(model, blobs, rng):
    strengths = 0.01 * rng.normal(size=(20, 3))
    moved = model.move(blobs[:20], strengths, clip=False)
    np.testing.assert_allclose(model.strengths(blobs[:20], moved), strengths, atol=5e-4)


def test_strength_one_is_a_fifth_of_the_spread(model, blobs):
    x = blobs[:300]
    sizes = np.sqrt((model.tangents(x) ** 2).sum(axis=(2, 3)).mean(axis=0))
    np.testing.assert_allclose(sizes, 0.2 * np.sqrt(x.var(axis=0).sum()), rtol=1e-6)


def test_images_stay_in_the_wider_range(model, blobs):
    moved, scaled = (model.apply(factor * blobs[:300], 0, 4) for factor in (1, 255))
    assert 0 <= moved.min() <= moved.max() <= 1
    np.testing.assert_allclose(scaled / 255, moved, atol=1e-6)


def test_a_saved_or_pickled_model_is_the_same(model, blobs, tmp_path):
    model.save(tmp_path / "model")
    for copy in (liefit.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.apply(blobs[:9], 2, 2), model.apply(blobs[:9], 2, 2))
        assert (copy.certificate_, copy.get_params()) == (model.certificate_, model.get_params())


def test_a_rotation_is_found_from_pairs(rng):
    generator = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 0]])
    x = rng.normal(size=(200, 3))
    y = np.array([expm(rng.uniform(-0.5, 0.5) * generator) @ point for point in x])
    (result,) = TransformationLearner(1, step="exponential").fit_pairs(x, y).matrices()
    np.testing.assert_allclose(result / result[1, 0], generator, atol=1e-3)


def test_integers_give_the_model_of_their_floats(blobs):
    integers = np.round(blobs * 255).astype(np.uint8)
    first, second = (TransformationLearner(2).fit(x).matrices() for x in (integers, integers / 255))
    np.testing.assert_allclose(first, second, atol=0.02 * np.abs(first).max())


@pytest.mark.filterwarnings("ignore:.*explain nothing")
@pytest.mark.parametrize("family", ["local", "dense"])
@pytest.mark.parametrize("case", ["duplicates", "blank", "constant", "few", "colour", "bool"])
def test_awkward_images_work(case, family, blobs):
    blobs = blobs[:, ::2, ::2]  # a dense generator has the square of the pixels
    x = {
        "duplicates": np.concatenate([blobs[:40]] * 3),
        "blank": np.concatenate([blobs[:40], 0 * blobs[:3], 0 * blobs[:1] + 1]),
        "constant": np.linspace(0, 1, 20)[:, None, None] * np.ones((5, 5)),
        "few": blobs[:8],
        "colour": np.stack([blobs[:40], blobs[40:80]], axis=-1),
        "bool": blobs[:60] > 0.5,
    }[case]
    model = TransformationLearner(2, family=family).fit(x)
    assert np.isfinite(model.apply(x, 1, 2)).all()
    assert 0 < model.score(x) <= 1 + 1e-6


@pytest.mark.parametrize(
    ("x", "settings", "cause"),
    [
        (np.full((9, 4), np.nan), {}, "NaN"),
        (np.ones((9, 4)), {}, "too few samples"),
        (np.eye(2), {}, "too few samples"),
        (np.empty((0, 4)), {}, "too few samples"),
        (np.arange(9), {}, "shape"),
        ([[1, 2], [3]], {}, "shape"),
        (np.full((9, 2), "a"), {}, "real numbers"),
        (np.eye(9), {"family": "local"}, "needs images"),
        (np.eye(9), {"image_shape": (2, 4)}, "image_shape"),
        (np.eye(9), {"penalty": 2}, "penalty"),
        (np.eye(9), {"loss": "huber"}, "loss"),
        (np.eye(9), {"n_components": 10}, "n_components"),
    ],
)
def test_bad_input_names_its_cause(x, settings, cause):
    with pytest.raises(ValueError, match=cause):
        TransformationLearner(**settings).fit(x)


def test_misuse_of_a_model_names_its_cause(model, blobs):
    with pytest.raises(ValueError, match=r"x\[None\]"):
        model.apply(blobs[0], 0, 1)
    with pytest.raises(ValueError, match="from 0 to 2"):
        model.apply(blobs, 3, 1)
    with pytest.raises(ValueError, match="too large"):
        model.apply(blobs, 0, 1e9)
    with pytest.raises(NotFittedError):
        clone(model).tangents(blobs)


@pytest.mark.parametrize("limit", [{"max_iter": 1}, {"max_rank": 2}])
def test_an_unconverged_fit_names_the_setting(limit, blobs):
    with pytest.warns(ConvergenceWarning, match=f"Raise {next(iter(limit))}"):
        model = TransformationLearner(2, penalty=0.05, **{"max_iter": 30} | limit).fit(blobs)
    assert not model.certificate_.converged


def test_it_works_in_a_grid_search(blobs):
    search = GridSearchCV(
        TransformationLearner(image_shape=(10, 11)), {"n_transformations": [1, 3]}, cv=2
    )
    assert search.fit(blobs.reshape(400, -1)).best_params_ == {"n_transformations": 3}


def test_the_estimator_and_the_config_share_their_defaults():
    assert TransformationLearner().get_params() == Settings().model_dump()


def test_importing_loads_nothing_heavy():
    code = "import sys, liefit; liefit.TransformationLearner; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"snakemake", "matplotlib", "cupy", "jax"} & set(loaded)


def test_the_local_family_uses_a_projection_for_neighbours_only(blobs):
    model = TransformationLearner(3, n_components=20, n_neighbors=1).fit(blobs)
    whole = TransformationLearner(3, n_neighbors=1).fit(blobs)
    assert model.model_.generators.basis is None
    assert model.score(blobs) == pytest.approx(whole.score(blobs), abs=0.01)
    dot = np.zeros((1, 10, 11))
    dot[0, 4, 5] = 1
    touched = np.argwhere(model.tangents(dot)[0].any(axis=0))
    assert np.abs(touched - [4, 5]).max() == 1


@pytest.mark.parametrize("trained", [1, 255])
def test_transform_is_the_same_in_other_units(blobs, trained):
    whole = np.round(255 * blobs[:150])
    model = TransformationLearner(2).fit(whole / 255 * trained)
    whole = np.round(255 * blobs[150:200])
    expected = model.transform(whole / 255 * trained)
    for given in (whole.astype(np.uint8), whole / 255, (257 * whole).astype(np.uint16)):
        np.testing.assert_allclose(model.transform(given), expected, atol=0.02)


def test_an_overflow_gets_a_message(blobs):
    model = TransformationLearner(1).fit(blobs[:100])
    with pytest.raises(ValueError, match="overflow"):
        model.apply(np.float32(1e37) * blobs[:1].astype(np.float32), 0, 300, clip=False)


@pytest.mark.parametrize("learner", [TransformationLearner, liefit.WarpLearner])
def test_near_copies_and_few_pairs_are_warned_of(learner, blobs, rng):
    twice = np.concatenate([blobs[:200]] * 2) + 0.002 * rng.random((400, 10, 11))
    with pytest.warns(UserWarning, match="near copy"):
        learner(2).fit(twice)
    with warnings.catch_warnings(action="error"):
        learner(2).fit(twice[:200])
    with pytest.warns(UserWarning, match="Only 9 pairs"):
        learner(1).fit_pairs(blobs[:9], np.roll(blobs[:9], 1, axis=2))
