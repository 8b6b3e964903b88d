"""An answer depends on an image's type and on the model, and never on the rest of its batch."""

import liefit
import numpy as np
import pandas as pd
import pytest
import tifffile
from liefit import TransformationLearner, WarpLearner


def test_twelve_bit_files_and_their_arrays_agree(photos, tmp_path):
    stored = np.uint16(np.minimum(photos[:80] * 8000, 4095))
    for index, image in enumerate(stored):
        tifffile.imwrite(tmp_path / f"{index:02}.tif", image)
    model = WarpLearner(kinds={"motion": 1, "light": 1}).fit(tmp_path)
    plain = model.normalize(stored)
    assert plain.max() <= 4095
    assert plain.mean() == pytest.approx(stored.mean(), rel=0.03)
    np.testing.assert_allclose(model.transform(tmp_path), model.transform(stored), atol=0.01)
    stored[0] //= 35
    np.testing.assert_allclose(model.transform(stored[:1]), model.transform(stored)[:1], atol=0.01)


def test_images_of_another_size_are_not_scrambled(planted, photos, amounts, blobs):
    twice = photos[:100].repeat(2, 1).repeat(2, 2)
    table = liefit.covariates(planted, twice, {"bend": amounts[:100, 0]})
    assert table.value[table.transformation.notna()].abs().max() > 0.95
    linear = TransformationLearner(1).fit(blobs)
    for model, x in ((planted, twice.swapaxes(1, 2)), (linear, blobs.swapaxes(1, 2))):
        with pytest.raises(ValueError, match=r"proportions|expected items"):
            liefit.stability(model, x)


def test_pairs_leave_no_stale_titles(rng):
    x = rng.normal(size=(60, 2))
    model = TransformationLearner(1).fit(pd.DataFrame(x, columns=["a", "b"]))
    assert not hasattr(model.fit_pairs(x, 1.1 * x), "feature_names_in_")
