"""What a model's file tells of the items that it was fitted to."""

import warnings
from pathlib import Path

import liefit
import numpy as np
import pytest
from scipy.spatial.distance import cdist

RELEASED = Path(__file__).parents[2] / "format1"


def saved(model, folder):
    model.save(folder / "model.npz")
    return dict(np.load(folder / "model.npz"))


@pytest.mark.parametrize("options", [{}, {"n_reference": 2}, {"family": "dense"}], ids=str)
def test_a_file_holds_only_means_of_five_distinct_items(options, rng, tmp_path):
    items = rng.random((43, 7, 8))
    copied = np.concatenate([items, items[:3].repeat(6, axis=0)])
    model = liefit.TransformationLearner(1, tol=0.1, **options)
    model.fit(items if "n_reference" in options else copied)
    with warnings.catch_warnings(action="error"):
        arrays = saved(model, tmp_path)
    rows = items.reshape(43, 56)
    # The items are independent, so each mean is made of them in only one way.
    shares = np.linalg.lstsq(rows.T, arrays["chart.items"].T)[0]
    assert shares.max() < 1 / 5 + 1e-4
    assert (shares > 1e-3).sum(axis=1).max() == 1
    for array in arrays.values():
        if array.shape[-1:] == (56,):
            assert np.nanmin(cdist(array.reshape(-1, 56), rows, "correlation")) > 0.2


@pytest.mark.parametrize(("n_items", "n_reference"), [(50, 0), (4, 5000)])
def test_with_no_averages_transform_says_what_to_do(n_items, n_reference, rng, tmp_path):
    items = rng.random((n_items, 3))
    model = liefit.TransformationLearner(1, n_reference=n_reference, tol=0.1).fit(items)
    assert "chart.items" not in saved(model, tmp_path)
    with pytest.raises(ValueError, match="5 or more distinct items, with a larger n_reference"):
        liefit.load(tmp_path / "model.npz").transform(items)


@pytest.mark.parametrize("family", ["sampled", "kernel"])
def test_a_family_that_is_made_of_items_says_so(family, rng, tmp_path):
    model = liefit.TransformationLearner(1, family, tol=0.1).fit(rng.random((40, 3)))
    with pytest.warns(UserWarning, match=f"holds training items, since the {family} family"):
        saved(model, tmp_path)


def test_a_released_model_is_saved_again_whole_and_says_what_it_holds(tmp_path):
    with pytest.warns(UserWarning, match="holds training items, since an earlier release"):
        saved(liefit.load(RELEASED / "dense.npz"), tmp_path)
    expected = np.load(RELEASED / "expected.npz")
    placed = liefit.load(tmp_path / "model.npz").transform(expected["x"])
    np.testing.assert_allclose(placed, expected["dense.placed"], atol=1e-5)
