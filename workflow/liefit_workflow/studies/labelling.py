"""A simulated person at `liefit label`, who knows where every landmark belongs."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from liefit.align.label.pictures import most_typical
from liefit.align.label.points import PointDocument
from liefit.align.label.proposer import Proposer
from liefit.align.settings import AlignerSettings
from liefit.io.annotations import ABSENT, CLICKED
from liefit.io.reading import open_pictures

from liefit_workflow.data.annotated import Annotated
from liefit_workflow.studies.alignment import misses

COUNTS = (1, 5, 10)  # of the pictures that are set right when the others are judged


def setting(described: dict[str, Any], picture: int, points: np.ndarray) -> list[Any]:
    """Return the page's changes that click a picture's points."""
    changes = []
    for k, (x, y) in enumerate(points.tolist()):
        title, before = described["titles"][k], described["cells"][picture][k]
        after = {"state": ABSENT} if np.isnan(x) else {"state": CLICKED, "x": x, "y": y}
        changes.append(
            {"kind": "point", "picture": picture, "title": title, "before": before, "after": after}
        )
    return changes


def naming(count: int) -> dict[str, Any]:
    """Return the page's change that makes the first landmarks."""
    titles = [str(number + 1) for number in range(count)]
    return {
        "kind": "scheme",
        "before": {"titles": [], "curves": []},
        "after": {"titles": titles, "curves": []},
    }


def simulate(
    data: Annotated, as_offered: bool, n_pictures: int, device: str
) -> tuple[list[int], np.ndarray, list[int]]:
    """Set pictures right in turn, as the page offers them or in the order of their files.

    Return the pictures in that order; and after each, all (n, p) misses and the clicks so far.
    """
    assert data.points is not None
    pictures = open_pictures(data.images)
    order: list[int] = []
    history, clicks = [], []
    with TemporaryDirectory() as scratch:
        document = PointDocument(Path(scratch, "landmarks.csv"), pictures)
        proposer = Proposer(document, AlignerSettings.parse({"device": device}))
        document.change([naming(data.points.shape[1])])
        for turn in range(n_pictures):
            offered = document.queue()[0] if turn else most_typical(pictures)
            order.append(picture := offered if as_offered else turn)
            document.change(setting(document.described(), picture, data.points[picture]))
            if as_offered or turn + 1 in COUNTS:
                proposer.propose()
            history.append(100 * misses(document.data.points, data.points))
            clicks.append(int(np.sum(document.data.states == CLICKED)))
    return order, np.array(history), clicks


def measure(data: Annotated, device: str) -> pd.DataFrame:
    """Judge an order on the rest; on the others, which it never sets; and on those of both."""
    most = min(COUNTS[-1], (len(data.images) - 1) // 2)
    runs = {name: simulate(data, name == "offered", most, device) for name in ("offered", "files")}
    either = [picture for order, _, _ in runs.values() for picture in order]
    return pd.DataFrame(
        {
            "order": name,
            "n_set": count,
            "clicks": clicks[count - 1],
            "miss_of_rest": np.nanmean(np.delete(history[count - 1], order[:count], axis=0)),
            "miss_of_others": np.nanmean(np.delete(history[count - 1], order, axis=0)),
            "miss_of_common_others": np.nanmean(np.delete(history[count - 1], either, axis=0)),
            "miss_of_all": np.nanmean(history[count - 1]),
        }
        for name, (order, history, clicks) in runs.items()
        for count in COUNTS
        if count <= most
    )
