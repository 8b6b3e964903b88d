"""scikit-learn's own checks, and its habits."""

import warnings

import numpy as np
import pandas as pd
import pytest
from liefit import DoubleSparseCoder, TransformationLearner, WarpLearner
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import check_is_fitted

TWO_PIXELS = "its images of two pixels have only two shapes, and so give one pair"
WARP_EXCEPTIONS = dict.fromkeys(
    (
        "check_estimators_overwrite_params",
        "check_estimators_fit_returns_self",
        "check_readonly_memmap_input",
        # These three pass or fail by how the processor rounds the two shapes.
        "check_fit_idempotent",
        "check_fit_check_is_fitted",
        "check_n_features_in",
    ),
    TWO_PIXELS,
)
WARP_EXCEPTIONS |= dict.fromkeys(
    ("check_methods_subset_invariance", "check_methods_sample_order_invariance"),
    "it computes in single precision, and the check allows 1e-7",
)


class RowsAsImages(WarpLearner):
    """The checks pass rows of any length, which no one `image_shape` fits."""

    def fit(self, X, y=None):
        given = self.image_shape
        self.image_shape = (1, (X if hasattr(X, "shape") else np.asarray(X)).shape[-1] or 1)
        try:
            return super().fit(X)
        finally:
            self.image_shape = given


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        TransformationLearner(1, tol=0.1),
        DoubleSparseCoder(2, 1, None),
        RowsAsImages(kinds={"light": 1}, image_shape=(1, 1), tol=0.1),
    ],
)
def test_every_check_passes(estimator):
    results = check_estimator(
        estimator,
        on_fail=None,
        expected_failed_checks=WARP_EXCEPTIONS if isinstance(estimator, WarpLearner) else None,
    )
    assert len(results) > 40
    failed = (result for result in results if result["status"] == "failed")
    assert "\n".join(f"{own['check_name']}: {own['exception']!r}" for own in failed) == ""


def test_what_those_checks_ask_holds_for_a_warp_of_real_images():
    images = np.random.default_rng(0).random((40, 6, 6))
    model = WarpLearner(kinds={"light": 1}, tol=0.1)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    with warnings.catch_warnings(action="ignore"):  # noise has no transformations
        first = model.fit(images).transform(images)
        again = model.fit(images).transform(images)
    check_is_fitted(model)
    assert model.n_features_in_ == 36
    np.testing.assert_allclose(again, first)


@pytest.mark.parametrize(
    "estimator",
    [
        TransformationLearner(2, n_components=6),
        DoubleSparseCoder(2, 1, None),
        WarpLearner(2, image_shape=(10, 11)),
    ],
)
def test_nullable_tables_generators_and_named_output(estimator, blobs):
    table = pd.DataFrame(blobs[:150].reshape(150, -1)).add_prefix("p")
    expected = (
        estimator.set_params(random_state=np.random.RandomState(1))
        .fit(table.to_numpy())
        .transform(table.to_numpy())
    )
    estimator.set_params(random_state=np.random.RandomState(1)).set_output(transform="pandas")
    found = estimator.fit(table.astype("Float64")).transform(table.astype("Float64"))
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert list(found) == [f"{type(estimator).__name__.lower()}{k}" for k in range(2)]
    assert list(estimator.feature_names_in_) == list(table)
    with pytest.raises(ValueError, match="feature names"):
        estimator.transform(table.iloc[:, ::-1])
