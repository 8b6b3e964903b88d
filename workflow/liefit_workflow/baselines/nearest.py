"""Plain nearest-neighbour matching of whole pictures, on the same network as liefit's."""

from collections.abc import Sequence

import numpy as np
from liefit.align.describing import Viewer, network_describer
from liefit.align.frames import moved
from liefit.align.images import Images
from liefit.align.matching import mean_descriptor, unit_vectors
from liefit.imaging.network import PATCH
from liefit.imaging.sampling import nearest, read_at, resize
from liefit.imaging.weights import MODEL
from liefit.io.reading import open_pictures

ZOOM = 4  # cells along a patch's side, between which the likeness is interpolated
N_NEIGHBOURS = 5  # patches that vote for a patch's label


class NearestPatches:
    def __init__(self, images: Sequence[np.ndarray], device: str) -> None:
        viewer = Viewer(Images(open_pictures(images)), network_describer(MODEL, device))
        self.sizes, self.windows = viewer.images.sizes, viewer.wholes
        maps = viewer.describe(list(enumerate(self.windows)), "Describing")
        centre = mean_descriptor(maps)
        self.maps = [unit_vectors(each, centre).T.reshape(-1, *each.shape[:2]) for each in maps]

    def points(self, given: dict[int, np.ndarray]) -> np.ndarray:
        """Put each landmark where a picture is most like any of its annotated places."""
        examples = []
        for index, points in given.items():
            places = (self.windows[index].from_picture(points[:, ::-1]) + 0.5) / PATCH - 0.5
            vectors = read_at(self.maps[index], np.nan_to_num(places).T[:, None])[:, 0].T
            examples.append(vectors * ~np.isnan(places[:, :1]))
        answers = []
        for planes, window in zip(self.maps, self.windows, strict=True):
            size = (ZOOM * planes.shape[1], ZOOM * planes.shape[2])
            likeness = resize(np.tensordot(examples, planes, 1), size).max(axis=0)
            cells = np.unravel_index(likeness.reshape(len(likeness), -1).argmax(axis=1), size)
            answers.append(window.to_picture((np.transpose(cells) + 0.5) * PATCH / ZOOM - 0.5))
        return np.array(answers)[..., ::-1]

    def masks(self, given: dict[int, np.ndarray]) -> list[np.ndarray]:
        """Give each patch the labels of its nearest annotated patches, and interpolate those."""
        labels = np.unique(np.concatenate([np.unique(mask) for mask in given.values()]))
        shares = []
        for index, mask in given.items():
            window = self.windows[index]
            seen = nearest(mask[None], moved(window.matrix, np.indices(window.size))[None], 0)[0]
            by_patch = seen.reshape(len(seen) // PATCH, PATCH, -1, PATCH)
            shares.append(
                np.equal.outer(labels, by_patch).mean(axis=(2, 4)).reshape(len(labels), -1)
            )
        known = np.hstack([self.maps[index].reshape(len(self.maps[0]), -1) for index in given])
        masks = []
        for planes, window, size in zip(self.maps, self.windows, self.sizes, strict=True):
            neighbours = np.argsort(-np.tensordot(planes, known, (0, 0)))[..., :N_NEIGHBOURS]
            votes = np.hstack(shares)[:, neighbours].mean(axis=3, dtype=np.float32)
            places = (moved(np.linalg.inv(window.matrix), np.indices(size)) + 0.5) / PATCH - 0.5
            masks.append(labels[read_at(votes, places).argmax(axis=0)])
        return masks
