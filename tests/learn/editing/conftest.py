from pathlib import Path

import liefit
import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import zoom


@pytest.fixture(scope="session")
def model(blobs):
    return liefit.WarpLearner(2).fit(np.stack([blobs[:200]] * 3, axis=3))


@pytest.fixture(scope="session")
def large(blobs):
    return zoom(blobs[300], 4).clip(0, 1)[..., None]


@pytest.fixture
def folders(command, model, blobs):
    """The model as m.npz, and two folders whose pictures have the same names."""
    model.save("m.npz")
    for folder, images in {"monday": blobs[:60], "tuesday": blobs[60:63]}.items():
        Path(folder).mkdir()
        for index, image in enumerate(images):
            Image.fromarray(np.uint8(255 * image)).save(f"{folder}/{index:02}.png")
