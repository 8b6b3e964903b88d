"""The average image and its outline, under which a user places a photo."""

from typing import Any

import numpy as np
from PIL import Image
from scipy.ndimage import binary_dilation
from skimage.feature import canny

from liefit.backend.streaming import spaced
from liefit.imaging.sampling import at_size
from liefit.io.pixels import as_picture, working_size
from liefit.io.prepared import Prepared
from liefit.learn.report.explorer.packing import Packed, address_of

N_AVERAGED = 200
AVERAGED_SIDE = 96
DRAWN_SIDE = 600
EDGE_BLUR = 5  # pixels of the drawing
EDGE_QUANTILES = (0.8, 0.92)  # of the slopes: a line starts past the second, and runs to the first
LINE, BORDER = (0, 255, 255, 255), (0, 0, 0, 130)  # so that it shows on dark and on light


def template(model: Any, dataset: Prepared, coordinates: np.ndarray) -> Packed:
    """Return the addresses of the outline, and of the average with the outline on it."""
    shape = dataset.item_shape
    rows = spaced(np.arange(len(coordinates)), N_AVERAGED)
    items = at_size(dataset.images[rows], working_size(shape, AVERAGED_SIDE))
    average = model.move(items, model.model_.back_from(coordinates[rows], None)).mean(axis=0)
    height, width = (max(1, round(DRAWN_SIDE * side / max(shape[:2]))) for side in shape[:2])
    (average,) = at_size(average[None] / (average.max() or 1), (height, width))
    grey = np.atleast_3d(average).mean(axis=2)
    edges = canny(grey, EDGE_BLUR, *EDGE_QUANTILES, use_quantiles=True, mode="nearest")
    drawing = np.zeros((height, width, 4), np.uint8)
    drawing[binary_dilation(edges, iterations=2)] = BORDER
    drawing[binary_dilation(edges)] = LINE
    outline = Image.fromarray(drawing)
    outlined = Image.alpha_composite(as_picture(average).convert("RGBA"), outline).convert("RGB")
    return {"outline": address_of(outline, "PNG"), "picture": address_of(outlined, "JPEG")}
