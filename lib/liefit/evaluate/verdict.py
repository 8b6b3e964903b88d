"""Whether a fit means anything: its held-out score, beside that of as many fixed directions."""

from typing import Any

import numpy as np

from liefit.backend import Array, squared_norms
from liefit.backend.streaming import HELD_VALUES, spaced
from liefit.learner import TransformationLearner
from liefit.pairs.neighbors import neighbor_graph
from liefit.pairs.pca import principal_axes

FEW_ITEMS = 200
DISTANT = 0.75  # a nearest neighbour's distance, over that of a random item
MARGIN = 1.1


def verdict(
    model: TransformationLearner, rows: Array, pairs: np.ndarray, held_out: np.ndarray
) -> dict[str, Any]:
    """`pairs` index the training `rows`. The fixed directions are the PCA of their differences."""
    starts, ends = (
        rows[side] for side in spaced(pairs, min(10_000, HELD_VALUES // rows.shape[1])).T
    )
    differences = ends - starts
    strangers = np.random.default_rng(0).permutation(ends) - starts
    nearness = float(
        np.sqrt(
            np.median(squared_norms(differences)) / (np.median(squared_norms(strangers)) or np.inf)
        )
    )
    differences[::2] *= -1  # so that the mean, which PCA takes off, is about zero
    axes = principal_axes(differences, len(model.shares_))[0]

    x = held_out.reshape(len(held_out), -1)
    graph = neighbor_graph(x, 1)
    unseen = x[graph.neighbors[:, 0]] - x[graph.items]
    score = model.score(held_out)
    fixed = float(np.sum((unseen @ axes.T) ** 2) / np.sum(unseen**2))

    doubts = {
        f"{len(rows)} training items are too few; a few thousand work well.": len(rows) < FEW_ITEMS,
        f"Neighbours are too distant, at {nearness:.0%} of the distance of random items; use more "
        "images, or crop and align them.": nearness > DISTANT,
        "The transformations do little or no better than fixed directions.": score < MARGIN * fixed,
    }
    text = f"The transformations explain {score:.0%} of held-out neighbours' differences; as many "
    text += f"fixed directions explain {fixed:.0%}."
    if reasons := [reason for reason, holds in doubts.items() if holds]:
        text += f" WARNING: the result may mean nothing. {' '.join(reasons)}"
    return {"score": score, "fixed_score": fixed, "nearness": nearness, "verdict": text}
