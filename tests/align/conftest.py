import numpy as np
import pytest
from liefit import Aligner
from liefit.align.frames import turn
from liefit_workflow.data.leaves import leaves
from PIL import Image, ImageDraw


@pytest.fixture(scope="session")
def drawn():
    """Eight leaves, and their true landmarks."""
    return leaves(8, seed=5)


@pytest.fixture(scope="session")
def lopsided(drawn):
    """The leaves at half size, with a lobe and a spot on one side, so that they have hands."""
    images = []
    for image, points in zip(*drawn, strict=True):
        picture = Image.fromarray(image)
        pen = ImageDraw.Draw(picture)
        pen.circle(tuple(1.5 * points[4] - 0.5 * points[8]), 26, (60, 100, 40))
        pen.circle(tuple((points[5] + points[6]) / 2), 10, (240, 230, 120))
        images.append(np.asarray(picture.reduce(2)))
    return images, (drawn[1] + 0.5) / 2 - 0.5


@pytest.fixture(scope="session")
def aligner(drawn):
    return Aligner().fit(drawn[0][:6])


@pytest.fixture
def turned(rng):
    """Turns each picture by any angle on a square of its border's colour, and mirrors half."""

    def turn_all(images, truth):
        squares, moved = [], []
        for index, (image, points) in enumerate(zip(images, truth, strict=True)):
            side = int(1.1 * max(image.shape))
            linear = turn(rng.uniform(0, 2 * np.pi), mirrored=bool(index % 2))
            shift = np.divide(image.shape[1::-1], 2) - linear @ (side / 2, side / 2)
            ground = np.median(np.r_[image[0], image[-1]], axis=0).astype(int).tolist()
            square = Image.fromarray(image).transform(
                (side, side),
                Image.Transform.AFFINE,
                np.c_[linear, shift].ravel().tolist(),
                Image.Resampling.BILINEAR,
                fillcolor=tuple(ground),
            )
            squares.append(np.asarray(square))
            moved.append((points + 0.5 - shift) @ linear - 0.5)
        return squares, np.array(moved)

    return turn_all
