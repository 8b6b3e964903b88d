"""Whether a fit means anything: its held-out score, beside that of as many fixed directions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from liefit.backend import Array, squared_norms
from liefit.backend.streaming import HELD_VALUES, spaced
from liefit.io import storage
from liefit.io.prepared import Prepared, among
from liefit.learn.estimator import Learner
from liefit.learn.pairs.neighbors import neighbor_graph
from liefit.learn.pairs.pca import principal_axes

FEW_ITEMS = 200
DISTANT = 0.75  # a nearest neighbour's distance, over that of a random item


def verdict(
    model: Any,
    rows: Array,
    pairs: np.ndarray,
    held_out: np.ndarray,
    held_out_pairs: np.ndarray | None = None,
    warnings: Sequence[str] = (),
    stable: Sequence[bool] | None = None,
) -> dict[str, Any]:
    """Score a fit beside the PCA of its pairs' differences. `pairs` index the training `rows`.

    Args:
        held_out_pairs: Where pairs were given. Else the held-out items' neighbours are scored.
        warnings: Those that the fit had.
        stable: Whether each transformation came back on both halves of the data.
    """
    some = spaced(pairs, min(10_000, HELD_VALUES // rows.shape[1]))
    starts, ends = (model.scored_rows(rows[side]) for side in some.T)
    nearness = _nearness(model, starts, ends)
    differences = ends - starts
    differences[::2] *= -1  # so that the mean, which PCA takes off, is about zero
    kinds = model.kinds_
    n_scored = sum(kind not in ("light", "colour") for kind in kinds) or len(kinds)
    axes = principal_axes(differences, n_scored)[0]

    x = model.scored_rows(held_out)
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

    weak = score < model.fixed_margin * fixed
    few = len(rows) < FEW_ITEMS and held_out_pairs is None
    of_shape = [holds for holds, kind in zip(stable or (), kinds, strict=False) if kind == "motion"]
    checks = dict.fromkeys(warnings, True) | {
        f"{len(rows)} training items are too few; a few thousand work well. For tens or "
        "hundreds, `liefit align` finds the shape modes.": few,
        f"Neighbours are too distant, at {nearness:.0%} of the distance of random items; use more "
        "images, crop them, or align them with --align or `liefit align`.": nearness > DISTANT,
        "The transformations do little or no better than fixed directions.": weak,
        "No transformation is stable.": stable is not None and not any(stable),
        "No axis of shape is stable.": any(stable or ()) and bool(of_shape) and not any(of_shape),
    }
    whose = "pairs'" if given else "neighbours'"
    text = f"The transformations explain {score:.0%} of held-out {whose} differences; as many "
    text += f"fixed directions explain {fixed:.0%}."
    if model.model_.family == "warp" and model.model_.reference and not (weak or given):
        # A fixed direction also fits hair or noise, so that comparison tells a user little.
        some = model.at_working_size(spaced(held_out, 200))
        left = model.normalize(some).var(axis=0).sum() / (some.var(axis=0).sum() or 1)
        text = f"Normalising removes {1 - left:.0%} of the held-out images' variance."
    if stable is not None:
        text += f" The data supports {sum(stable)} of the {len(stable)}, "
        text += "which come back on both halves of it."
    if reasons := [reason for reason, holds in checks.items() if holds]:
        text += f" WARNING: the result may mean nothing. {' '.join(reasons)}"
    return {"score": score, "fixed_score": fixed, "nearness": nearness, "verdict": text}


def _pair_score(model: Any, starts: np.ndarray, ends: np.ndarray) -> float:
    """After the whole move, since given pairs may lie too far apart for a tangent."""
    moved = model.move(starts, model.strengths(starts, ends))
    before, moved, after = map(model.scored_rows, (starts, moved, ends))
    return float(1 - np.sum((after - moved) ** 2) / (np.sum((after - before) ** 2) or 1))


def _nearness(model: Learner, starts: np.ndarray, ends: np.ndarray) -> float:
    """Compare the pairs' distances with random items', in the space of the neighbour search."""
    if (axes := model.search_axes(starts)) is not None:
        starts = starts @ axes.T
        ends = ends @ axes.T
    strangers = np.random.default_rng(0).permutation(ends)
    near, far = (np.median(squared_norms(others - starts)) for others in (ends, strangers))
    return float(np.sqrt(near / (far or np.inf)))


def score_table(
    model: Any, dataset: Prepared, span: storage.PathLike, stable: Sequence[bool] | None = None
) -> pd.DataFrame:
    """Return one row: the verdict, and the convex stage's certificate from the file `span`."""
    arrays, header = storage.read(span)
    held_out = dataset.held_out(HELD_VALUES // model.n_features_in_)
    pairs = among(dataset.held_out_pairs, np.arange(len(held_out)))
    rows = dataset.training_items().rows
    row = {"fit": Path(span).parent.name, "family": model.model_.family}
    row |= verdict(model, rows, arrays["indices"], held_out, pairs, header["warnings"], stable)
    row |= {f"convex_{name}": value for name, value in (header["certificate"] or {}).items()}
    row |= {"seconds": header["seconds"], "recall": model.recall_, "n_train": dataset.n_train}
    return pd.DataFrame([row | {"data": dataset.title}])
