"""Whether a fit means anything: its held-out score, beside that of as many fixed directions."""

from typing import Any

import numpy as np

from liefit.backend import Array, squared_norms
from liefit.backend.streaming import HELD_VALUES, spaced
from liefit.learner import TransformationLearner
from liefit.pairs.neighbors import neighbor_graph
from liefit.pairs.pca import principal_axes
from liefit.warp.coordinates import sketch_axes
from liefit.warp.learner import WarpLearner
from liefit.warp.views import BRIGHTNESS, SHAPE

FEW_ITEMS = 200
DISTANT = 0.75  # a nearest neighbour's distance, over that of a random item
MARGIN = 1.1
# Fixed directions also fit what no warp can, such as hair, and on aligned faces do about as well.
WARP_MARGIN = 0.8


def verdict(
    model: TransformationLearner | WarpLearner, rows: Array, pairs: np.ndarray, held_out: np.ndarray
) -> dict[str, Any]:
    """`pairs` index the training `rows`. The fixed directions are the PCA of their differences."""
    some = spaced(pairs, min(10_000, HELD_VALUES // rows.shape[1]))
    starts, ends = (_as_seen(model, rows[side]) for side in some.T)
    nearness = _nearness(model, starts, ends)
    differences = ends - starts
    differences[::2] *= -1  # so that the mean, which PCA takes off, is about zero
    kinds = getattr(model, "kinds_", [""] * len(model.shares_))
    axes = principal_axes(differences, len(kinds) - kinds.count("light") or len(kinds))[0]

    x = _as_seen(model, held_out)
    graph = neighbor_graph(x, 1)
    unseen = x[graph.neighbors[:, 0]] - x[graph.items]
    score = model.score(held_out)
    fixed = float(np.sum((unseen @ axes.T) ** 2) / np.sum(unseen**2))

    margin = WARP_MARGIN if isinstance(model, WarpLearner) else MARGIN
    doubts = {
        f"{len(rows)} training items are too few; a few thousand work well.": len(rows) < FEW_ITEMS,
        f"Neighbours are too distant, at {nearness:.0%} of the distance of random items; use more "
        "images, or crop and align them.": nearness > DISTANT,
        "The transformations do little or no better than fixed directions.": score < margin * fixed,
    }
    text = f"The transformations explain {score:.0%} of held-out neighbours' differences; as many "
    text += f"fixed directions explain {fixed:.0%}."
    if reasons := [reason for reason, holds in doubts.items() if holds]:
        text += f" WARNING: the result may mean nothing. {' '.join(reasons)}"
    return {"score": score, "fixed_score": fixed, "nearness": nearness, "verdict": text}


def _as_seen(model: TransformationLearner | WarpLearner, items: np.ndarray) -> np.ndarray:
    """The rows on which the model's score is taken."""
    if isinstance(model, WarpLearner):
        images = items.reshape(len(items), *(*model.item_shape_, 1)[:3])
        plane = BRIGHTNESS if set(model.kinds_) == {"light"} else SHAPE
        items = model.model_.views(images, model.model_.lens.white)[..., plane]
    return items.reshape(len(items), -1)


def _nearness(
    model: TransformationLearner | WarpLearner, starts: np.ndarray, ends: np.ndarray
) -> float:
    """In the space where the neighbours were found."""
    if isinstance(model, WarpLearner):
        axes = sketch_axes(starts).T
        starts = starts @ axes
        ends = ends @ axes
    strangers = np.random.default_rng(0).permutation(ends)
    near, far = (np.median(squared_norms(others - starts)) for others in (ends, strangers))
    return float(np.sqrt(near / (far or np.inf)))
