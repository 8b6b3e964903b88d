"""The explorer: one HTML file that holds all that it shows."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Template

from liefit.align.relations import CORRELATION, FEWEST, closest, told
from liefit.io.metadata import classes_of
from liefit.io.prepared import Prepared, varied
from liefit.learn.report.effects import REACH, named, traverse
from liefit.learn.report.explorer import packing
from liefit.learn.report.explorer.models import learned
from liefit.learn.report.explorer.outline import template
from liefit.learn.report.explorer.pairs import purest_pairs
from liefit.learn.report.measures import blur
from liefit.learn.report.plots import Names, names_of
from liefit.learn.report.stability import mates_in
from liefit.learn.warp.learner import WarpLearner

STRENGTHS = np.linspace(-3, 3, 13)  # the sliders' range, and where ringing is looked for
N_ITEMS = 8  # that are offered, and kept exactly
N_POINTS = 20_000  # up to which the page keeps within PAGE_BYTES; all are shown in any case
PAGE_BYTES = 14_000_000
RINGING = 2.5  # times an image's own share of fine detail
# The numerics touch no element of the page, so that a worker can run them too.
PARTS = {
    "style": "style.css",
    "numerics": "images.js sampling.js fields.js coordinates.js backdrop.js moves.js",
    "controls": "map.js state.js viewer.js sliders.js photo.js placing.js embedding.js takeaway.js "
    "page.js",
}


def explorer(
    model: Any,
    dataset: Prepared,
    pairs: np.ndarray,
    effects: pd.DataFrame | None,
    coordinates: np.ndarray,
    verdict: str,
    *,
    names: Names = None,
    stability: pd.DataFrame | None = None,
    covariates: pd.DataFrame | None = None,
    metadata: pd.DataFrame | None = None,
    colour_by: str | None = None,
    colours: Sequence[str] = (),
    paths: tuple[str, str] = ("model.npz", "images"),
) -> str:
    """Return the page. `paths` are those of the model and the images, for its commands."""
    if metadata is None:
        columns = {"label": dataset.labels} if any(dataset.labels) else {}
        metadata = pd.DataFrame(columns, dtype="category")
        colour_by = next(iter(metadata), None)
    labels = metadata[colour_by].astype(str).to_numpy() if colour_by else dataset.labels
    offered = dataset.n_train + varied(labels[dataset.n_train :], N_ITEMS)
    measures = {} if effects is None else named(effects).measure.to_dict()
    defaults = [measures.get(k, name) for k, name in enumerate(model.names_)]
    pairs = np.unique(np.sort(pairs), axis=0)
    strongest = purest_pairs(model, dataset, pairs, coordinates)
    clean = _clean_ranges(model, dataset.floats(offered))
    follows = {} if covariates is None else told(covariates)
    mates = mates_in(stability)
    matches = {}
    if stability is not None:
        matches = stability.set_index("transformation")[["match", "stable"]].to_dict("index")
    transformations = [
        {
            "name": name,
            "ends": model.model_.ends[k],
            "share": model.shares_[k],
            "clean": clean[k],
            "stability": matches.get(k),
            "mate": mates.get(k),
            "follows": follows.get(k),
            "column": None,
            "pairs": strongest[k],
        }
        for k, name in enumerate(names_of(model, names, defaults))
    ]
    for k, rows in () if effects is None else effects.groupby("transformation"):
        transformations[k] |= _measured(rows, measures.get(k))
    for k, relation in ({} if covariates is None else closest(covariates)).items():
        cells = metadata[relation.column]
        transformations[k] |= _following(
            transformations[k]["ends"], relation, cells, coordinates[:, k]
        )
    takes_photos = isinstance(model, WarpLearner) and (*dataset.item_shape, 1)[2] in (1, 3)
    content = {
        "title": dataset.title,
        "verdict": verdict,
        "paths": paths,
        "reach": STRENGTHS[-1],
        "transformations": transformations,
        "model": learned(model),
        "template": template(model, dataset, coordinates) if takes_photos else None,
        "names": dataset.names,
        "nTrain": dataset.n_train,
        "nPairs": len(pairs),
        "coordinates": packing.numbers(coordinates),
        "columns": [
            packing.column(cells, colours if title == colour_by else ())
            for title, cells in metadata.items()
        ],
        "colourBy": colour_by,
        "offered": offered,
        "exact": packing.items(dataset, offered, np.inf),
    }
    room = (PAGE_BYTES - len(_as_json(content))) * max(1, len(coordinates) / N_POINTS)
    content["items"] = packing.items(dataset, np.arange(len(coordinates)), room)
    folder = Path(__file__).parent
    parts = {
        name: "\n".join((folder / file).read_text("utf-8") for file in files.split())
        for name, files in PARTS.items()
    }
    page = Template((folder / "page.html").read_text("utf-8"))
    return page.render(content=_as_json(content), **parts)


def _following(
    ends: Sequence[str], relation: Any, cells: pd.Series, places: np.ndarray
) -> dict[str, Any]:
    """Name a transformation's ends by the column that its coordinate follows."""
    title = str(relation.column)
    if relation.measure == CORRELATION:
        words = [f"less {title}", f"more {title}"][:: 1 if relation.value > 0 else -1]
    else:
        by_class = pd.Series(places).groupby(classes_of(cells).to_numpy())
        # Shrunk, so that a class of one odd item does not name an end.
        means = (by_class.sum() - by_class.size() * places.mean()) / (by_class.size() + FEWEST)
        words = [f"{title}: {means.idxmin()}", f"{title}: {means.idxmax()}"]
    if set(ends) != {"less", "more"}:
        words = [f"{end} ({word})" for end, word in zip(ends, words, strict=True)]
    return {"column": title, "ends": words}


def _clean_ranges(model: Any, items: np.ndarray) -> list[tuple[float, float]]:
    """Return the strengths between which a move still looks like an image."""
    count = len(model.shares_)
    if items.ndim == 2 or model.clean_strength < STRENGTHS[-1]:
        return [(-model.clean_strength, model.clean_strength)] * count
    moved = traverse(model, items, STRENGTHS).reshape(-1, *items.shape[1:])
    with np.errstate(all="ignore"):
        centred = moved - moved.mean(axis=(1, 2), keepdims=True)
        detail = np.exp(-blur(centred)).reshape(count, len(items), -1)
        rings = np.median(detail / detail[..., [len(STRENGTHS) // 2]], axis=1) > RINGING
    step = STRENGTHS[1] - STRENGTHS[0]
    lows = np.where(rings & (STRENGTHS < 0), STRENGTHS + step, STRENGTHS[0]).max(axis=1)
    highs = np.where(rings & (STRENGTHS > 0), STRENGTHS - step, STRENGTHS[-1]).min(axis=1)
    return list(zip(lows, highs, strict=True))


def _measured(rows: pd.DataFrame, name: str | None) -> dict[str, Any]:
    """Return the ends and the effects of a linear model's transformation, by its measures."""
    rows = rows.dropna().sort_values("purity", ascending=False)
    if rows.empty:
        return {}
    top = rows[rows.measure == name].iloc[0] if name else rows.iloc[0]
    ends = {"rightward": ("left", "right"), "downward": ("up", "down")}
    ends["slant"] = ("leans left", "leans right")
    low, high = ends.get(top.measure, (f"less {top.measure}", f"more {top.measure}"))
    changes = (
        f"{row.measure} {'rises' if row.effect > 0 else 'falls'} by {abs(row.effect):.1f} "
        f"times its usual spread between items, and does so in {row.consistency:.0%} of them"
        for row in rows.head(2).itertuples()
    )
    text = f"From strength −{REACH:g} to +{REACH:g}, {'; '.join(changes)}."
    return {"ends": (low, high) if top.effect > 0 else (high, low), "effects": text}


def _as_json(content: dict[str, Any]) -> str:
    """Without "<", no name can end the script element."""
    text = json.dumps(content, default=lambda value: value.tolist(), separators=(",", ":"))
    return text.replace("<", "\\u003c")
