"""What a warp model is worth on labelled digits: normalising, its coordinates and its moves."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from liefit.backend import squared_norms
from liefit.learn.pairs.neighbors import nearest
from liefit.learn.pairs.pca import principal_axes
from liefit.learn.report.measures import slant
from liefit.learn.warp.learner import WarpLearner
from scipy.ndimage import affine_transform, center_of_mass
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix
from sklearn.neighbors import kneighbors_graph
from sklearn.semi_supervised import LabelSpreading

from liefit_workflow.studies.measures import measured

N_LABELLED = 500
N_DRAWS = 5
SPREADING_NEIGHBORS = 5
SPREADING_ALPHA = 0.99
N_COMPONENTS = 50
Labelled = tuple[np.ndarray, np.ndarray]
Row = dict[str, Any]


def deskewed(images: np.ndarray) -> np.ndarray:
    """Sheared upright and centred, by the grey levels' moments."""
    upright = np.empty_like(images)
    middle = (np.array(images.shape[1:]) - 1) / 2
    for image, lean, out in zip(images, slant(images), upright, strict=True):
        shear = np.array([[1, 0], [-lean, 1]])
        affine_transform(image, shear, center_of_mass(image) - shear @ middle, output=out, order=1)
    return upright


def classified(train: Labelled, test: Labelled) -> Iterator[Row]:
    """Measure errors on `test`, from each run of 500 labels in turn. k-means sees no label."""
    known, unseen = (images.reshape(len(images), -1) for images, _ in (train, test))
    classes, codes = np.unique(train[1], return_inverse=True)
    both = np.concatenate([known, unseen])
    both = both @ principal_axes(both, N_COMPONENTS)[0].T
    graph = kneighbors_graph(both, SPREADING_NEIGHBORS)
    spreading = LabelSpreading(lambda *_: graph + graph.T, alpha=SPREADING_ALPHA, max_iter=1000)
    size = min(N_LABELLED, len(known) // N_DRAWS)
    for draw in range(N_DRAWS):
        rows = slice(draw * size, (draw + 1) * size)
        given = np.full(len(both), -1)
        given[rows] = codes[rows]
        readings = {
            "1-NN error": codes[rows][nearest(known[rows], 1, unseen)[0][:, 0]],
            "label spreading error": spreading.fit(both, given).transduction_[len(known) :],
        }
        for measure, read in readings.items():
            yield {"measure": measure, "draw": draw, "value": np.mean(classes[read] != test[1])}
    clusters = KMeans(len(classes), n_init=10, random_state=0).fit_predict(both)[len(known) :]
    counts = contingency_matrix(test[1], clusters)
    right = counts[linear_sum_assignment(counts, maximize=True)].sum()
    yield {"measure": "k-means error", "value": 1 - right / len(unseen)}


def qualities(model: WarpLearner, images: np.ndarray) -> Iterator[Row]:
    """Find each measure's best coordinate, how far moves reach, and how well they are undone."""
    coordinates = model.transform(images)
    for name, values in measured(images, "digits").items():
        ranks = pd.DataFrame(coordinates).corrwith(values, method="spearman").abs().fillna(0)
        best = model.names_[ranks.argmax()]
        yield {"measure": f"|ρ| with {name}", "of": best, "value": ranks.max()}

    def squares(change: np.ndarray) -> np.ndarray:
        return squared_norms(change.reshape(len(change), -1))

    partners = images[nearest(images.reshape(len(images), -1), 1)[0][:, 0]]
    reached = model.move(images, model.strengths(images, partners))
    left = squares(reached - partners).sum() / squares(images - partners).sum()
    yield {"measure": "reach", "value": 1 - left}
    left = []
    for k in range(len(model.names_)):
        moved = model.apply(images, k, 2)
        left.append(squares(model.apply(moved, k, -2) - images) / (squares(moved - images) + 1e-20))
    yield {"measure": "round trip", "value": np.median(left)}
    worst = np.median(left, axis=1)
    yield {"measure": "worst round trip", "of": model.names_[worst.argmax()], "value": worst.max()}
