"""Whether a fit means anything: its held-out score, beside that of as many fixed directions."""

from collections.abc import Sequence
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
    model: TransformationLearner | WarpLearner,
    rows: Array,
    pairs: np.ndarray,
    held_out: np.ndarray,
    held_out_pairs: np.ndarray | None = None,
    doubts: Sequence[str] = (),
    stable: Sequence[bool] | None = None,
) -> dict[str, Any]:
    """`pairs` index the training `rows`. The fixed directions are the PCA of their differences.

    Args:
        held_out_pairs: Where pairs were given. Else the held-out items' neighbours are scored.
        doubts: Those that the fit had.
        stable: Whether each transformation came back on both halves of the data.
    """
    some = spaced(pairs, min(10_000, HELD_VALUES // rows.shape[1]))
    starts, ends = (_as_seen(model, rows[side]) for side in some.T)
    nearness = _nearness(model, starts, ends)
    differences = ends - starts
    differences[::2] *= -1  # so that the mean, which PCA takes off, is about zero
    kinds = getattr(model, "kinds_", [""] * len(model.shares_))
    axes = principal_axes(differences, len(kinds) - kinds.count("light") or len(kinds))[0]

    x = _as_seen(model, held_out)
    given = held_out_pairs is not None and len(held_out_pairs) > 0
    if given:
        assert held_out_pairs is not None
        unseen = x[held_out_pairs[:, 1]] - x[held_out_pairs[:, 0]]
        score = _pair_score(model, *held_out[held_out_pairs.T])
    else:
        graph = neighbor_graph(x, 1)
        unseen = x[graph.neighbors[:, 0]] - x[graph.items]
        score = model.score(held_out)
    fixed = float(np.sum((unseen @ axes.T) ** 2) / (np.sum(unseen**2) or 1))

    margin = WARP_MARGIN if isinstance(model, WarpLearner) else MARGIN
    few = len(rows) < FEW_ITEMS and held_out_pairs is None
    checks = dict.fromkeys(doubts, True) | {
        f"{len(rows)} training items are too few; a few thousand work well.": few,
        f"Neighbours are too distant, at {nearness:.0%} of the distance of random items; use more "
        "images, or crop and align them.": nearness > DISTANT,
        "The transformations do little or no better than fixed directions.": score < margin * fixed,
        "No transformation is stable.": stable is not None and not any(stable),
    }
    whose = "pairs'" if given else "neighbours'"
    text = f"The transformations explain {score:.0%} of held-out {whose} differences; as many "
    text += f"fixed directions explain {fixed:.0%}."
    if stable is not None:
        text += f" The data supports {sum(stable)} of the {len(stable)}, "
        text += "which come back on both halves of it."
    if reasons := [reason for reason, holds in checks.items() if holds]:
        text += f" WARNING: the result may mean nothing. {' '.join(reasons)}"
    return {"score": score, "fixed_score": fixed, "nearness": nearness, "verdict": text}


def _pair_score(
    model: TransformationLearner | WarpLearner, starts: np.ndarray, ends: np.ndarray
) -> float:
    """After the whole move, since given pairs may lie too far apart for a tangent."""
    before, moved, after = (
        _as_seen(model, side)
        for side in (starts, model.move(starts, model.strengths(starts, ends)), ends)
    )
    return float(1 - np.sum((after - moved) ** 2) / (np.sum((after - before) ** 2) or 1))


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
