"""Descriptors: for each patch of an image, a vector that is alike where the content is alike."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from liefit.align.frames import Frame, mapped
from liefit.align.images import Images
from liefit.align.progress import with_progress
from liefit.align.windows import Window
from liefit.backend import to_numpy
from liefit.imaging.features import edges
from liefit.imaging.filters import smoothed
from liefit.imaging.network import PATCH
from liefit.imaging.sampling import read_at, resize
from liefit.imaging.weights import load_network
from liefit.io import cache

LAYERS = (5, 8, 12)  # of the network: the early ones say where, and the late ones what
EDGE_CELLS = (4, 2, 1)  # along a patch's side, at each scale of the edges' descriptors
EDGE_REACH = (-4, -2, 0, 2, 4)  # cells from a patch's centre at which the edges are read
Describer = Callable[[np.ndarray], np.ndarray]  # from an 8-bit RGB image to (h, w, c)


def network_describer(weights: str, device: str) -> Describer:
    """Return the pretrained network's describer, whose results are cached by their pixels."""
    network, digest = load_network(weights, device)

    def describe(pixels: np.ndarray) -> np.ndarray:
        return cache.cached(
            cache.key_of(f"{digest} {LAYERS} {pixels.shape}", pixels),
            lambda: to_numpy(network.describe(pixels, LAYERS)).astype(np.float16),
        )

    return describe


def describe_edges(pixels: np.ndarray) -> np.ndarray:
    """Describe each patch by the edges around it at three scales, which needs no network."""
    grey = pixels.mean(axis=2, dtype=np.float32) / 255
    rows, columns = grey.shape[0] // PATCH, grey.shape[1] // PATCH
    reach = max(EDGE_REACH)
    parts = []
    for cells in EDGE_CELLS:
        small = resize(grey, (cells * rows, cells * columns))
        planes = smoothed(edges(small[None, None])[0], 1.0)
        padded = np.pad(planes, ((0, 0), (reach, reach), (reach, reach)))
        start = reach + cells // 2
        for down in EDGE_REACH:
            for across in EDGE_REACH:
                shifted = padded[:, start + down :: cells, start + across :: cells]
                parts.append(shifted[:, :rows, :columns])
    return np.moveaxis(np.concatenate(parts), 0, 2)


class Viewer:
    """Describes what windows show of a collection's pictures."""

    def __init__(self, images: Images, describer: Describer) -> None:
        self.images = images
        self.describer = describer
        self.wholes = [Window.covering(Frame.covering(size)) for size in images.sizes]

    def describe(
        self,
        windows: Sequence[tuple[int, Window]],
        task: str,
        then: Callable[[int, np.ndarray], Any] = lambda place, descriptors: descriptors,
    ) -> list[Any]:
        """Describe each pair of a picture and a window on it, with progress named `task`.

        `then` gets each pair's place and its descriptors, so that those need not all be held.
        """

        def work(place: int) -> Any:
            index, window = windows[place]
            return then(place, self.describer(window.pixels(*self.images[index])))

        return with_progress(task, work, range(len(windows)), self.images.watcher)


class MapViewer(Viewer):
    """Reads windows from a (c, h, w) map of each whole picture, as a user's function gives."""

    def __init__(self, images: Images, maps: Sequence[Any]) -> None:
        super().__init__(images, describe_edges)
        self.maps = maps

    def describe(
        self,
        windows: Sequence[tuple[int, Window]],
        task: str,
        then: Callable[[int, np.ndarray], Any] = lambda place, descriptors: descriptors,
    ) -> list[Any]:
        return [then(place, self._read(*pair)) for place, pair in enumerate(windows)]

    def _read(self, index: int, window: Window) -> np.ndarray:
        planes = self.maps[index]
        from_map = Frame.covering(self.images.sizes[index]).from_grid(planes.shape[1:])
        places = mapped(np.linalg.inv(from_map) @ window.matrix, window.cells())
        places = places.T.reshape(2, window.size[0] // PATCH, -1)
        return np.moveaxis(read_at(planes, places), 0, 2)
