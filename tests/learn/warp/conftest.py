import numpy as np
import pytest
from liefit import WarpLearner
from scipy.ndimage import gaussian_filter, map_coordinates

HEIGHT, WIDTH = 24, 30


class Scene:
    """A texture that a known motion and a known light act on, by SciPy and not by liefit."""

    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(float)
    # A sideways bend, whose flow is exact, since it does not change along itself.
    motion = np.stack([0 * y, 0.6 * np.cos(np.pi * y / HEIGHT)])
    light = 0.15 * (y - y.mean()) / y.std()

    def __init__(self):
        noise = np.random.default_rng(0).normal(size=(HEIGHT + 20, WIDTH + 20, 3))
        texture = gaussian_filter(noise + noise[..., :1], (1.8, 1.8, 0))
        self.texture = 0.3 + 0.05 * texture / texture.std()

    def images(self, amounts):
        return np.array([self.image(*own) for own in amounts], np.float32)

    def image(self, bend, lamp):
        places = np.stack([self.y, self.x]) - bend * self.motion + 10
        planes = [map_coordinates(plane, places) for plane in self.texture.transpose(2, 0, 1)]
        return np.stack(planes, axis=-1) * np.exp(lamp * self.light)[..., None]


@pytest.fixture(scope="session")
def scene():
    return Scene()


@pytest.fixture(scope="session")
def amounts():
    return np.random.default_rng(1).normal(size=(400, 2))


@pytest.fixture(scope="session")
def photos(scene, amounts):
    images = scene.images(amounts)
    return images + np.random.default_rng(2).normal(0, 0.003, images.shape).astype(np.float32)


@pytest.fixture(scope="session")
def planted(photos):
    return WarpLearner(kinds={"motion": 1, "light": 1}).fit(photos[:300])


@pytest.fixture(scope="session")
def rings():
    """Strokes on a plain ground, and the width of each."""
    rng = np.random.default_rng(3)
    row, column, radius, width = rng.uniform([10, 10, 5, 1], [13, 13, 7, 2], (400, 4)).T[
        ..., None, None
    ]
    y, x = np.mgrid[:24, :24]
    off = np.abs(np.hypot(y - row, x - column) - radius)
    return (1 / (1 + np.exp(3 * (off - width)))).astype(np.float32), width.ravel()


@pytest.fixture(scope="session")
def of_rings(rings):
    return WarpLearner(4).fit(rings[0][:300])


@pytest.fixture(scope="session")
def cropped(photos):
    kinds = {"motion": 1, "light": 1, "thickness": 1, "blur": 1}
    return WarpLearner(kinds=kinds, crop=(0.3, 0.25, 0.7, 0.75)).fit(photos[:200])
