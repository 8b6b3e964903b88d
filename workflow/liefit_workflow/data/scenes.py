"""Faces set into other photographs, at known poses."""

import numpy as np
from liefit.align.frames import affine, centre_of, moved, turn
from liefit.imaging.sampling import pixel_grid, read_at
from PIL import Image
from skimage import data
from sklearn.datasets import load_sample_image

SCALES = (1.0, 1.8)
DEGREES = 23
SIZE = (480, 640)
SOFT_EDGE = 8  # pixels of a face's picture, over which it blends into the photograph


def faceless() -> list[np.ndarray]:
    """Return ten photographs that show no person, from scikit-image and scikit-learn."""
    photographs = [load_sample_image("china.jpg"), load_sample_image("flower.jpg")]
    photographs += [data.coffee(), data.rocket(), data.stereo_motorcycle()[0], data.chelsea()]
    photographs += [data.immunohistochemistry(), data.coins(), data.brick(), data.clock()]
    return [np.asarray(Image.fromarray(each).convert("RGB")) for each in photographs]


def set_into(
    face: np.ndarray, photograph: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return an 8-bit scene with the (h, w, 3) face in it, and the matrix from face to scene."""
    scale = rng.uniform(*SCALES)
    linear = turn(np.radians(rng.uniform(-DEGREES, DEGREES)), scale)
    room = np.subtract(SIZE, np.multiply(scale, face.shape[:2])) / 2
    centre = centre_of(SIZE) + rng.uniform(-room, room)
    pose = affine(linear, centre - linear @ centre_of(face.shape[:2]))

    places = moved(np.linalg.inv(pose), pixel_grid(*SIZE))
    last = np.reshape(face.shape[:2], (2, 1, 1)) - 1
    opacity = (np.minimum(places, last - places).min(axis=0) / SOFT_EDGE).clip(0, 1)[..., None]
    shown = np.moveaxis(read_at(np.moveaxis(face, 2, 0).astype(np.float32), places), 0, 2)
    ground = np.asarray(Image.fromarray(photograph).resize(SIZE[::-1]))
    scene = opacity * shown + (1 - opacity) * ground
    return np.rint(scene.clip(0, 255)).astype(np.uint8), pose
