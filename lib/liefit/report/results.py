"""What was found, for people: tables, figures and a page, under the user's names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from liefit.data import storage
from liefit.data.metadata import Metadata
from liefit.data.prepared import Prepared
from liefit.data.writing import write_table
from liefit.report.charts import plot_covariates, plot_stability
from liefit.report.covariates import covariates, told
from liefit.report.effects import described, named, traverse
from liefit.report.explorer import explorer
from liefit.report.plots import (
    Names,
    heading_of,
    names_of,
    plot_embedding,
    plot_fields,
    sheet,
    titles_of,
)
from liefit.report.sheets import EFFECTS_KEY, write_animation
from liefit.report.style import save

N_FRAMES = 13  # of an animation, one way


@dataclass(frozen=True)
class Findings:
    folder: Path  # to write into
    model: Any
    dataset: Prepared
    metadata: Metadata
    pairs: np.ndarray  # that it was fitted to
    score: pd.DataFrame
    coordinates: np.ndarray
    stability: pd.DataFrame | None
    effects: pd.DataFrame | None
    colours: Sequence[str]


def write_results(found: Findings, given: Names, paths: tuple[str, str]) -> list[str]:
    """Returns the transformations' names. `paths`, of the model and the images, are the page's."""
    defaults = None
    notes: list[str] = []
    if found.effects is not None:
        defaults, notes = described(found.effects, named(found.effects))
        write_table(found.effects, found.folder / "effects.csv")
    names = names_of(found.model, given, defaults)
    stability = found.stability
    write_table(found.score, found.folder / "score.csv")
    _write_coordinates(found)
    _draw_sheet(found, titles_of(names, stability, notes))
    _animate(found, titles_of(names, stability))
    page = explorer(
        found.model,
        found.dataset,
        found.pairs,
        found.effects,
        found.coordinates,
        found.score.verdict[0],
        names=names,
        stability=stability,
        covariates=None if stability is None else _write_findings(found, stability, names),
        metadata=found.metadata.table,
        colour_by=found.metadata.colour_by,
        colours=found.colours,
        paths=paths,
    )
    storage.write_text(found.folder / "explorer.html", page)
    return names


def _held_out(found: Findings) -> np.ndarray:
    return np.arange(len(found.coordinates)) >= found.dataset.n_train


def _write_coordinates(found: Findings) -> None:
    """In the order of the source."""
    labels = found.metadata.table.get(found.metadata.label, "")
    table = pd.DataFrame(
        {"name": found.dataset.names, "label": labels, "held_out": _held_out(found)}
    )
    table = table.join(pd.DataFrame(found.coordinates).add_prefix("transformation_"))
    write_table(table.iloc[np.argsort(found.dataset.places)], found.folder / "embedding.csv")


def _draw_sheet(found: Findings, titles: list[str]) -> None:
    n_rows = 40 if len(found.dataset.item_shape) == 1 else 3 if len(titles) > 5 else 8
    items = found.dataset.examples(n_rows)
    figure = sheet(found.model, items, found.model.clean_strength, 2, dict(enumerate(titles)))
    figure.suptitle(heading_of(found.model, found.score.iloc[0]), wrap=True)
    _save(found, figure, "traversals", EFFECTS_KEY * (found.effects is not None))


def _animate(found: Findings, titles: list[str]) -> None:
    count = 6 if found.dataset.images[0].size < 20_000 else 3
    items = found.model.at_display_size(found.dataset.examples(count))
    strengths = np.linspace(-1, 1, N_FRAMES) * found.model.clean_strength
    for k, strip in enumerate(traverse(found.model, items, strengths)):
        write_animation(strip, found.folder / f"animations/transformation-{k}.gif", titles[k])


def _write_findings(found: Findings, stability: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Returns the covariates."""
    model = found.model
    known = found.metadata
    related = covariates(
        model,
        found.dataset.images,
        known.table,
        classes=known.classes,
        held_out=_held_out(found),
        coordinates=found.coordinates,
    )
    about = pd.DataFrame({"name": names, "kind": model.kinds_, "share": model.shares_})
    about = about.reset_index(names="transformation").join(stability[["match", "stable"]])
    about["follows"] = about.transformation.map(told(related))
    write_table(about, found.folder / "transformations.csv")
    for title, table in {"stability": stability, "covariates": related}.items():
        table = table.assign(name=table.transformation.map(dict(enumerate(names))))
        write_table(table, found.folder / f"{title}.csv")

    items = found.dataset.held_out(500)
    colour = known.table.get(known.colour_by)
    embedding = plot_embedding(
        model, items, (0, 1), colour, names, stability, found.colours, found.coordinates
    )
    _save(found, embedding, "embedding")
    _save(found, plot_fields(model, items, names=names, stability=stability), "fields")
    _save(found, plot_stability(stability, names), "stability")
    _save(found, plot_covariates(related, names, stability), "covariates")
    return related


def _save(found: Findings, figure: Figure, name: str, key: str = "") -> None:
    save(
        figure,
        [found.folder / f"{name}.{kind}" for kind in ("png", "pdf")],
        [found.dataset.title],
        key,
    )
