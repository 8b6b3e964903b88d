"""Whether a face gets the same smile within another photograph as it does in its own frame."""

import numpy as np
import pandas as pd
from liefit.align.frames import moved
from liefit.imaging.sampling import inside, pixel_grid, read_at
from liefit.io.dataset import Picture
from liefit.learn.editing.edit import WarpEdit
from liefit.learn.warp.model import WarpModel
from scipy.ndimage import gaussian_filter

from liefit_workflow.data.scenes import SIZE, faceless, set_into

STRENGTH = 2.5
BLUR = 2.0  # pixels of the face's own frame
FAR = 0.25  # of the face's picture, beyond its border


def placed_smiles(
    model: WarpModel, faces: np.ndarray, seed: int
) -> tuple[pd.DataFrame, list[tuple[np.ndarray, np.ndarray]]]:
    """Return a row for each 8-bit face and each photograph without one, and the edited scenes."""
    placed = WarpEdit(model, {"smile": STRENGTH}, look=True)
    unplaced = WarpEdit(model, {"smile": STRENGTH}, look=True, place=False)
    grounds = faceless()
    rng = np.random.default_rng(seed)
    size = np.array(faces.shape[1:3])
    rows, scenes = [], []
    for index, face in enumerate(faces):
        scene, pose = set_into(face, grounds[index % len(grounds)], rng)
        in_face = moved(np.linalg.inv(pose), pixel_grid(*SIZE)) + FAR * size[:, None, None]
        far = ~inside(in_face, tuple((1 + 2 * FAR) * size))
        wanted = _change(unplaced, face)
        change = _change(placed, scene)
        rows.append(
            {
                "picture": f"face {index}",
                "changed": change.any(),
                "cosine": _cosine(change, wanted, pose),
                "unplaced_cosine": _cosine(_change(unplaced, scene), wanted, pose),
                "far_pixels_changed": np.sum(change.any(axis=0) & far),
            }
        )
        scenes.append((scene, (scene + np.moveaxis(change, 0, 2)).astype(np.uint8)))
    for index, ground in enumerate(grounds):
        rows.append({"picture": f"no face {index}", "changed": _change(placed, ground).any()})
    return pd.DataFrame(rows), scenes


def _change(edit: WarpEdit, image: np.ndarray) -> np.ndarray:
    """Return the (3, h, w) change that `liefit edit` would make."""
    edited = edit.move_picture(Picture(image, None, 255)).values
    return np.moveaxis(edited.astype(np.float32) - image, 2, 0)


def _cosine(change: np.ndarray, wanted: np.ndarray, pose: np.ndarray) -> float:
    in_frame = read_at(change, moved(pose, pixel_grid(*wanted.shape[1:])), 0)
    first, second = (gaussian_filter(each, (0, BLUR, BLUR)).ravel() for each in (in_frame, wanted))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1))
