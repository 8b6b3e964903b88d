"""The explorer: one HTML file that holds all that it shows."""

import json
from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from liefit.backend.streaming import spaced
from liefit.data.pixels import displayable, resized, working_size
from liefit.data.prepared import Prepared
from liefit.evaluate.effects import named, traverse, varied
from liefit.learner import TransformationLearner

STRENGTHS = np.linspace(-3, 3, 9)
N_ITEMS = 8
N_PAIRS = 3
N_POINTS = 2000


def strongest_pairs(
    model: TransformationLearner, dataset: Prepared, pairs: np.ndarray
) -> np.ndarray:
    """(K, N_PAIRS, 2) indices: far along one transformation, and little else. Each runs forward."""
    pairs = spaced(
        np.unique(np.sort(pairs), axis=0), min(2000, 2**23 // dataset.images[0].size + 9)
    )
    starts, ends = (dataset.floats(side) for side in pairs.T)
    strengths = model.strengths(starts, ends)
    lengths = np.linalg.norm((ends - starts).reshape(len(pairs), -1), axis=1)
    speeds = np.linalg.norm(model.tangents(starts).reshape(*strengths.shape, -1), axis=2)
    best = np.argsort(-np.abs(strengths) * speeds / np.sqrt(lengths[:, None]), axis=0)[:N_PAIRS].T
    backward = np.take_along_axis(strengths.T, best, axis=1) < 0
    return np.where(backward[..., None], pairs[best][..., ::-1], pairs[best])


def explorer(
    model: TransformationLearner, dataset: Prepared, pairs: np.ndarray, effects: pd.DataFrame,
    coordinates: np.ndarray, verdict: str,
) -> str:  # fmt: skip
    chosen = dataset.n_train + varied(dataset.held_out_labels(), N_ITEMS)
    frames = traverse(model, dataset.floats(chosen), STRENGTHS)
    strongest = strongest_pairs(model, dataset, pairs)
    points = spaced(np.arange(len(coordinates)), N_POINTS)
    vectors = len(dataset.item_shape) == 1
    low, high = (frames.min(), frames.max()) if vectors else (0, 1)

    def packed(items: np.ndarray, max_side: int = 96) -> dict[str, Any]:
        """Items as bytes, which the page draws as images or as lines."""
        items = items.reshape(-1, *dataset.item_shape)
        if not vectors:
            size = working_size(items.shape[1:], max_side)
            items = np.array([resized(np.atleast_3d(item), *size) for item in displayable(items)])
        levels = np.round(255 * np.clip((items - low) / (high - low or 1), 0, 1)).astype(np.uint8)
        return {"shape": items.shape[1:], "bytes": b64encode(levels.tobytes()).decode()}

    names = named(effects).measure
    transformations = [
        {
            "name": names.get(k, "mixed"),
            "share": float(model.shares_[k]),
            "effects": rows.dropna()
            .sort_values("purity", ascending=False)[["measure", "effect", "consistency"]]
            .head(3)
            .to_dict("records"),
            "pairs": packed(dataset.floats(strongest[k].ravel())),
            "pairNames": dataset.names[strongest[k].ravel()].tolist(),
        }
        for k, rows in effects.groupby("transformation")
    ]
    content = {
        "title": dataset.title,
        "verdict": verdict,
        "strengths": STRENGTHS.tolist(),
        "itemNames": dataset.names[chosen].tolist(),
        "frames": packed(frames),
        "transformations": transformations,
        "points": coordinates[points].round(3).tolist(),
        "names": dataset.names[points].tolist(),
        "labels": dataset.labels[points].tolist(),
        "thumbnails": packed(dataset.floats(points), 28),
    }
    page = Path(__file__).with_name("explorer.html").read_text("utf-8")
    # Without "<", no name can end the script element.
    return page.replace("CONTENT", json.dumps(content).replace("<", "\\u003c"), 1)
