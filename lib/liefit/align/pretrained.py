"""DINOv2's descriptors of patches. Only this module needs torch."""

import os
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from liefit.imaging.sampling import WHOLE, planes_of
from liefit.io.pixels import displayable

MODEL = "facebook/dinov2-small"
SIDE = 252  # pixels, along the longer side
MEAN = np.array([0.485, 0.456, 0.406], np.float32)  # of the images that it was trained on
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def descriptors(image: np.ndarray, weights: str = MODEL) -> np.ndarray:
    """(h, w, 384), of an image in any units. `weights` is a name on the model hub, or a folder."""
    network = _network(weights)
    torch = import_module("torch")
    patch = network.config.patch_size
    zoom = SIDE / patch / max(image.shape[:2])
    rows, columns = (max(1, round(zoom * side)) for side in image.shape[:2])
    small = planes_of(np.atleast_3d(image)[None], (rows * patch, columns * patch), WHOLE)
    colours = np.moveaxis((small - small.min()) / (np.ptp(small) or 1), 1, 3)
    colours = colours if colours.shape[3] == 1 else displayable(colours)
    with torch.inference_mode():
        tokens = network(torch.from_numpy(np.moveaxis((colours - MEAN) / DEVIATION, 3, 1)))
    return tokens.last_hidden_state[0, -rows * columns :].numpy().reshape(rows, columns, -1)


@cache
def _network(weights: str) -> Any:
    try:
        import_module("torch")
        transformers = import_module("transformers")
    except ImportError as error:
        raise ValueError(
            "features='pretrained' needs torch and transformers. In liefit's folder, run: "
            "pip install '.[pretrained]'"
        ) from error
    transformers.logging.disable_progress_bar()
    try:
        return transformers.AutoModel.from_pretrained(os.path.expanduser(weights)).eval()
    except (OSError, ValueError) as error:
        raise ValueError(
            f"cannot load the model {weights!r}; with no network, give weights a folder that "
            f"holds it. {str(error).splitlines()[0]}"
        ) from error
