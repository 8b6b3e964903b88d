import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=15, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def blobs():
    """Small images of one soft spot, which varies in place and width."""
    rng = np.random.default_rng(1)
    row, column, width = rng.uniform([3, 3, 1.2], [6, 7, 2], (400, 3)).T[:, :, None, None]
    y, x = np.mgrid[:10, :11]
    return np.exp(-((y - row) ** 2 + (x - column) ** 2) / (2 * width**2))
