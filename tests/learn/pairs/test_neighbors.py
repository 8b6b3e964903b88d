import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from liefit.learn.pairs.differences import pair_indices
from liefit.learn.pairs.neighbors import _search_by_products, nearest, neighbor_graph
from scipy.spatial.distance import cdist


def true_distances(x, k):
    distances = cdist(x, x)
    np.fill_diagonal(distances, np.inf)
    return np.sort(distances, axis=1)[:, :k]


@given(st.integers(6, 900), st.integers(1, 90), st.integers(1, 5), st.sampled_from([0, 1000]))
def test_neighbours_are_exact(n, d, k, offset):
    x = (np.random.default_rng(n).normal(size=(n, d)) * 0.9 ** np.arange(d) + offset).astype("f")
    result, distances = nearest(x, k)
    np.testing.assert_allclose(distances, true_distances(x, k), rtol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(x[result] - x[:, None], axis=2), distances, rtol=1e-4)


def test_bounds_from_a_projection_lose_no_neighbour_in_far_tight_clusters(rng):
    x = (
        100 * rng.normal(size=(5, 70))[rng.integers(5, size=900)] + rng.normal(size=(900, 70)) / 50
    ).astype("f")
    np.testing.assert_allclose(nearest(x, 3)[1], true_distances(x, 3), rtol=1e-4)


def test_both_searches_agree(rng):
    x = rng.normal(size=(200, 9))
    queries = rng.normal(size=(30, 9))
    np.testing.assert_array_equal(nearest(x, 4)[0], _search_by_products(x, 4, x, np.arange(200))[0])
    np.testing.assert_array_equal(
        nearest(x, 4, queries)[0], _search_by_products(x, 4, queries, None)[0]
    )


def test_duplicates_count_once():
    graph = neighbor_graph(np.array([[0.0], [-0.0], [1.0], [1.0], [3.0]]), 1)
    assert graph.items.tolist() == [0, 2, 4]
    assert graph.neighbors.ravel().tolist() == [2, 0, 2]


@pytest.mark.parametrize(
    ("step", "expected"),
    [("forward", [[0, 1], [1, 0], [2, 1], [2, 0]]), ("midpoint", [[0, 1], [2, 1], [2, 0]])],
)
def test_far_neighbours_and_repeated_pairs_are_left_out(step, expected):
    graph = neighbor_graph(np.array([[0.0], [1.0], [5.0]]), 4)
    assert pair_indices(graph, "auto", step).tolist() == expected
