import pickle

import liefit
import numpy as np
import pytest
from liefit.learn.pairs.graph import spanning_tree
from liefit.learn.pairs.neighbors import neighbor_graph
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

ANGLES = np.random.default_rng(0).uniform(0, 2, 300)
ARC = np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1)


@pytest.fixture(scope="module")
def model():
    return liefit.TransformationLearner(1, step="midpoint").fit(ARC)


@pytest.mark.parametrize("method", ["graph", "tree"])
def test_a_rotations_coordinate_is_the_angle(model, method):
    assert abs(np.corrcoef(model.embed(ARC, method)[:, 0], ANGLES)[0, 1]) > 0.999


def test_algorithm_1_measures_arc_length(model):
    assert np.ptp(model.embed(ARC, "tree")) == pytest.approx(np.ptp(ANGLES), rel=1e-3)


@pytest.mark.parametrize("method", ["graph", "tree"])
def test_duplicates_and_far_clusters_are_embedded(model, method):
    coordinates = model.embed(np.concatenate([ARC, ARC[:5], 100 * ARC[:40]]), method)
    assert np.isfinite(coordinates).all()
    np.testing.assert_array_equal(coordinates[300:305], coordinates[:5])


def test_the_tree_of_a_disconnected_graph_is_the_minimal_one(rng):
    x = (rng.normal(size=(6, 1, 3)) * 50 + rng.normal(size=(6, 12, 3))).reshape(-1, 3)
    expected = minimum_spanning_tree(cdist(x, x)).sum()
    assert spanning_tree(x, neighbor_graph(x, 10)).sum() == pytest.approx(expected)


@pytest.mark.parametrize("count", [60, 300])
def test_transform_places_each_item_on_its_own_as_embed_would(count):
    model = liefit.TransformationLearner(1, step="midpoint").fit(ARC[:count])
    known = model.embed(ARC[:count])
    placed = model.transform(ARC)
    np.testing.assert_allclose(placed[:count], known, atol=1e-3 * np.ptp(known))
    np.testing.assert_allclose(model.transform(ARC[7:8]), placed[7:8])


def test_it_is_a_step_of_a_pipeline(model):
    assert make_pipeline(model, LinearRegression()).fit(ARC, ANGLES).score(ARC, ANGLES) > 0.99


def test_augment_is_new_at_every_call_unless_seeded(model):
    twin = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(np.linalg.norm(model.augment(ARC), axis=1), 1, atol=1e-2)
    assert not np.allclose(model.augment(ARC), twin.augment(ARC))
    np.testing.assert_array_equal(model.augment(ARC, 1, 3), twin.augment(ARC, 1, 3))
