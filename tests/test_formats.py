"""Files of format 1, which every release must open. Never write these again."""

from pathlib import Path

import liefit
import numpy as np
import pytest

FILES = Path(__file__).with_name("format1")
EXPECTED = np.load(FILES / "expected.npz")


@pytest.mark.parametrize("family", ["local", "dense", "sampled", "kernel"])
def test_a_stored_model_gives_its_stored_output(family):
    model = liefit.load(FILES / f"{family}.npz")
    x = EXPECTED["x"]
    np.testing.assert_allclose(model.apply(x, 1, 2), EXPECTED[f"{family}.moved"], atol=1e-5)
    np.testing.assert_allclose(model.transform(x), EXPECTED[f"{family}.placed"], atol=1e-5)


def test_a_stored_dictionary_gives_its_stored_codes():
    codes = liefit.load(FILES / "coder.npz").transform(EXPECTED["x"])
    np.testing.assert_allclose(codes, EXPECTED["coder.codes"], atol=1e-8)
