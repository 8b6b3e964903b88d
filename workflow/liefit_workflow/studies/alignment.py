"""How far carried landmarks and masks miss the true ones, for liefit and its peers."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from liefit.align.annotate.labels import dice
from liefit.align.annotate.proposing import propose_masks, propose_points
from liefit.align.images import Images
from liefit.align.settings import AlignerSettings
from liefit.align.similarity import box_side
from liefit.imaging.weights import Unavailable
from liefit.io.reading import open_pictures

from liefit_workflow.baselines import registration
from liefit_workflow.baselines.nearest import NearestPatches
from liefit_workflow.data.annotated import Annotated
from liefit_workflow.studies import shapes

N_FEW = 5  # annotated pictures; those after them are judged
Row = dict[str, Any]
Given = dict[int, np.ndarray]


def misses(carried: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return (n, p) distances, over the longer side of each picture's box of true landmarks.

    That side counts as at least half of the median one. A point left out misses by a whole side.
    """
    sides = box_side(truth)
    sides = np.maximum(sides, np.median(sides) / 2)
    shares = np.linalg.norm(carried - truth, axis=2) / sides[:, None]
    return np.where(np.isnan(carried[..., 0]) & ~np.isnan(truth[..., 0]), 1, shares)


def measure(data: Annotated, method: str, n_sources: int, device: str) -> pd.DataFrame:
    """Return a row from one annotated picture, the mean of `n_sources` tried, and one from five."""
    few = min(N_FEW, len(data.images) - 1)
    truth = data.masks if data.points is None else data.points
    assert truth is not None
    choices = [[source] for source in range(min(n_sources, few))] + [list(range(few))]
    rows = []
    with TemporaryDirectory() as scratch:
        try:
            run = _runner(data, method, device, few, Path(scratch))
        except Unavailable:
            return pd.DataFrame([{"method": method, "n_annotated": 1, "features": "unavailable"}])
        for chosen in choices:
            row = run({index: truth[index] for index in chosen})
            rows.append({"method": method, "n_annotated": len(chosen)} | row)
    keys = [key for key in ("method", "n_annotated", "features") if key in rows[0]]
    return pd.DataFrame(rows).groupby(keys, as_index=False).mean()


def _runner(
    data: Annotated, method: str, device: str, few: int, scratch: Path
) -> Callable[[Given], Row]:
    if method == "liefit":
        return partial(_by_liefit, data, Images(open_pictures(data.images)), device, few)
    carry: Callable[[Given], Any]
    if method == "nearest":
        patches = NearestPatches(data.images, device)
        carry = patches.points if data.masks is None else patches.masks
    else:
        registered = registration.PEERS[method](data.images, scratch)
        carry = partial(registration.carry_points, registered)
        if data.masks is not None:
            sizes = [mask.shape for mask in data.masks]
            carry = partial(registration.carry_masks, registered, sizes=sizes)
    return lambda given: _score(data, carry(given), few)


def _score(data: Annotated, answers: Any, few: int) -> Row:
    if data.points is not None:
        return {"miss": 100 * np.nanmean(misses(answers, data.points)[few:])}
    pairs = list(zip(answers, data.masks or [], strict=True))[few:]
    scores = [dice(ours == k, true == k) for ours, true in pairs for k in np.unique(true)[1:]]
    return {"dice": np.mean(scores)}


def _by_liefit(data: Annotated, images: Images, device: str, few: int, given: Given) -> Row:
    settings = AlignerSettings.parse({"device": device})
    with warnings.catch_warnings(record=True) as fallbacks:
        warnings.simplefilter("always")
        figures = _points if data.masks is None else _masks
        row = dict(figures(data, images, settings, few, given))
    used_edges = any("Edges are used" in str(warning.message) for warning in fallbacks)
    return row | {"features": "edges" if used_edges else "pretrained"}


def _points(
    data: Annotated, images: Images, settings: AlignerSettings, few: int, given: Given
) -> Iterator[tuple[str, Any]]:
    assert data.points is not None
    proposals = propose_points(images, given, settings)
    yield from _score(data, proposals.points, few).items()
    yield "expected_miss", 100 * proposals.expected_miss
    yield "failed", proposals.failure is not None
    errors = misses(proposals.points, data.points)[few:]
    known = ~np.isnan(errors)
    ranked = errors[known][np.argsort(-np.nan_to_num(proposals.shares[few:], nan=1)[known])]
    yield "error_in_first_fifth", ranked[: len(ranked) // 5].sum() / ranked.sum()
    marked = proposals.to_check[few:] & known
    yield "share_marked", marked.sum() / known.sum()
    yield "error_in_marked", errors[marked].sum() / ranked.sum()
    proposed, clicked = proposals.points[few:], data.points[few:]
    if len(clicked) >= shapes.FEWEST and np.isfinite(proposed + clicked).all():
        yield "variance_kept", shapes.variance_kept(proposed, clicked)
        yield "false_differences", shapes.false_differences(proposed, clicked)
        yield "false_differences_of_clicks", shapes.false_differences(clicked, clicked)


def _masks(
    data: Annotated, images: Images, settings: AlignerSettings, few: int, given: Given
) -> Iterator[tuple[str, Any]]:
    proposals = propose_masks(images, given, settings)
    masks = [proposals.palette.painted(proposals.numbers(i)) for i in range(len(images))]
    yield from _score(data, masks, few).items()
    yield "expected_dice", proposals.expected_dice
    yield "failed", proposals.failure is not None
