"""scikit-learn's own checks, and its habits."""

import copy
import pickle
import pickletools
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from liefit import DoubleSparseCoder, TransformationLearner, WarpLearner
from liefit.io import storage
from sklearn.base import clone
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
    actual = estimator.fit(table.astype("Float64")).transform(table.astype("Float64"))
    np.testing.assert_allclose(actual, expected, atol=1e-4)
    assert list(actual) == [f"{type(estimator).__name__.lower()}{k}" for k in range(2)]
    assert list(estimator.feature_names_in_) == list(table)
    with pytest.raises(ValueError, match="feature names"):
        estimator.transform(table.iloc[:, ::-1])


@pytest.fixture(
    scope="module",
    params=[
        TransformationLearner(2, tol=0.1, image_shape=(10, 11)),
        DoubleSparseCoder(4, 2, 20, basis="dct", image_shape=(10, 11)),
        WarpLearner(2, tol=0.1, image_shape=(10, 11)),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def fitted(request, table):
    return clone(request.param).set_output(transform="pandas").fit(table)


@pytest.fixture(scope="module")
def table(blobs):
    return pd.DataFrame(blobs[:100].reshape(100, -1)).add_prefix("p")


def test_a_pickle_names_nothing_of_ours_but_the_public_class(fitted):
    for estimator in (fitted, clone(fitted)):
        operations = pickletools.genops(pickle.dumps(estimator, protocol=3))
        names = {name for operation, name, _ in operations if operation.name == "GLOBAL"}
        others = {name for name in names if not name.startswith("numpy")}
        assert others == {f"liefit {type(fitted).__name__}"}


def test_every_copy_keeps_the_fit_the_columns_and_later_parameters(fitted, table, tmp_path):
    later = {"random_state": "not valid", "image_shape": (11, 10)}
    if isinstance(fitted, DoubleSparseCoder):
        later |= {"n_atoms": 9, "basis": None}
    changed = copy.copy(fitted).set_params(**later)
    joblib.dump(changed, tmp_path / "dump")
    mapped = joblib.load(tmp_path / "dump", mmap_mode="r")
    for twin in (pickle.loads(pickle.dumps(changed)), copy.deepcopy(changed), mapped):
        assert twin.get_params() == fitted.get_params() | later
        assert list(twin.feature_names_in_) == list(table)
        pd.testing.assert_frame_equal(twin.transform(table), fitted.transform(table))


def test_an_unfitted_estimator_stays_unfitted_in_a_pickle(fitted):
    twin = pickle.loads(pickle.dumps(clone(fitted)))
    assert twin.get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        check_is_fitted(twin)


def test_a_pickle_of_a_newer_format_is_refused(fitted, monkeypatch):
    stored = pickle.dumps(fitted)
    monkeypatch.setattr(storage, "FORMAT", 0)
    with pytest.raises(ValueError, match="upgrade liefit"):
        pickle.loads(stored)


class Noted(TransformationLearner):
    def __init__(self, note):
        super().__init__(1, tol=0.1)
        self.note = note

    def _settings(self):
        return TransformationLearner(1, tol=0.1)._settings()


def test_a_subclass_with_its_own_arguments_pickles_as_itself(blobs):
    model = Noted(note=np.mean).fit(blobs[:100])
    twin = pickle.loads(pickle.dumps(model))
    assert (type(twin), twin.note) == (Noted, np.mean)
    np.testing.assert_array_equal(twin.apply(blobs[:2], 0, 1), model.apply(blobs[:2], 0, 1))
