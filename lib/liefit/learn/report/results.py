"""What was found, for people: tables, figures and a page, under the user's names."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from liefit.align.relations import told
from liefit.backend.forking import meanwhile
from liefit.backend.streaming import spaced
from liefit.io import storage
from liefit.io.figures import mosaic, panels, save, show
from liefit.io.metadata import Metadata
from liefit.io.pixels import as_picture
from liefit.io.prepared import Prepared, varied
from liefit.io.writing import write_table
from liefit.learn.report.charts import plot_covariates, plot_stability
from liefit.learn.report.covariates import covariates
from liefit.learn.report.effects import described, named, traverse
from liefit.learn.report.explorer import explorer
from liefit.learn.report.plots import (
    Names,
    at_sheet_size,
    cropped,
    heading_of,
    names_of,
    plot_embedding,
    plot_fields,
    sheet,
    titles_of,
)
from liefit.learn.report.sheets import EFFECTS_KEY, SHEET_SIDE, write_animation
from liefit.learn.report.sizes import sizes
from liefit.learn.report.stability import stable_first
from liefit.learn.strengths import index_of

N_WORST = 12
N_MEASURED = 100  # items that say where a transformation shows
N_SHOWN = 10  # before and after normalising
LEAST_AVERAGED, MOST_AVERAGED = 12, 500
TEMPLATE_VALUES = 2**24  # of the images that are averaged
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
    fits: np.ndarray | None = None  # of each image, for a warp
    show: Sequence[str] = ()  # the transformations to draw, if not all
    examples: Sequence[str] = ()  # the names of the items to draw
    named_columns: bool = False


def write_results(found: Findings, given: Names, paths: tuple[str, str]) -> list[str]:
    """Returns the transformations' names. `paths`, of the model and the images, are the page's."""
    defaults = None
    notes: list[str] = []
    if found.effects is not None:
        defaults, notes = described(found.effects, named(found.effects))
        write_table(found.effects, found.folder / "effects.csv")
    names = names_of(found.model, given, defaults)
    shown = [index_of(key, names) for key in found.show]
    shown = shown or stable_first(found.stability, len(names))
    with meanwhile(partial(_draw_moves, found, names, notes, shown)):
        _write_the_rest(found, names, shown, paths)
    return names


def _draw_moves(found: Findings, names: list[str], notes: list[str], shown: list[int]) -> None:
    titles = titles_of(names, found.stability, notes)
    _draw_sheet(found, {k: titles[k] for k in shown})
    _animate(found, titles_of(names, found.stability))
    if found.fits is not None:
        _draw_normalised(found, found.fits)
        _write_fits(found, found.fits)


def _write_the_rest(
    found: Findings, names: list[str], shown: list[int], paths: tuple[str, str]
) -> None:
    stability = found.stability
    write_table(found.score, found.folder / "score.csv")
    measured = sizes(found.model, found.dataset.held_out(N_MEASURED))
    _write_coordinates(found, names, measured)
    related = None
    if stability is not None:
        related = _write_findings(found, stability, names, measured)
        _draw_findings(found, stability, related, names, shown)
    page = explorer(
        found.model,
        found.dataset,
        found.pairs,
        found.effects,
        found.coordinates,
        found.score.verdict[0],
        names=names,
        stability=stability,
        covariates=related,
        metadata=found.metadata.table,
        colour_by=found.metadata.colour_by,
        colours=found.colours,
        paths=paths,
    )
    storage.write_text(found.folder / "explorer.html", page)


def _held_out(found: Findings) -> np.ndarray:
    return np.arange(len(found.coordinates)) >= found.dataset.n_train


def _write_coordinates(found: Findings, names: list[str], measured: pd.DataFrame) -> None:
    """In the order of the source."""
    labels = found.metadata.table.get(found.metadata.label, "")
    table = pd.DataFrame(
        {"name": found.dataset.names, "label": labels, "held_out": _held_out(found)}
    )
    places = pd.DataFrame(found.coordinates).add_prefix("transformation_")
    if found.named_columns:
        places.columns = titles_of(names, None)
        for title, (deviation, unit) in zip(list(places), measured.to_numpy(), strict=True):
            if unit:
                places[f"{title}, in {unit}"] = places[title] * deviation
    table = table.join(places)
    write_table(table.iloc[np.argsort(found.dataset.places)], found.folder / "embedding.csv")


def _examples(found: Findings, count: int) -> np.ndarray:
    """Held-out items, of each label in turn, from the typical ones."""
    if found.examples:
        return found.dataset.floats(np.array([_row_of(found, name) for name in found.examples]))
    rows = np.flatnonzero(_held_out(found))
    if found.fits is not None and len(rows) >= 2 * count:
        rows = rows[found.fits[rows] >= np.median(found.fits[rows])]
        extremes = np.abs(found.coordinates[rows]).max(axis=1)
        rows = rows[np.sort(np.argsort(extremes)[: max(count, len(rows) // 4)])]
    return found.dataset.floats(rows[varied(found.dataset.labels[rows], count)])


def _row_of(found: Findings, name: str) -> int:
    names = found.dataset.names.tolist()
    rows = [row for row, own in enumerate(names) if own == name]
    rows = rows or [
        row for row, own in enumerate(names) if name in (Path(own).name, Path(own).stem)
    ]
    if len(rows) != 1:
        raise ValueError(f"the example {name!r} names {len(rows)} items; one is like {names[0]!r}")
    return rows[0]


def _draw_normalised(found: Findings, fits: np.ndarray) -> None:
    """The template, and what normalising does, from the half that fits better."""
    model, dataset = found.model, found.dataset
    room = TEMPLATE_VALUES // dataset.images[0].size + LEAST_AVERAGED
    rows = spaced(np.flatnonzero(fits >= np.median(fits)), room)[:MOST_AVERAGED]
    items = dataset.floats(rows)
    back = model.model_.back_from(found.coordinates[rows], None)
    plain = model.move(items, back)
    (template,) = model.at_display_size(plain.mean(axis=0)[None], SHEET_SIDE)
    as_picture(template).save(found.folder / "template.png")

    without_light = back[:N_SHOWN] * ~np.isin(model.kinds_, ["light", "colour"])
    strips = (items[:N_SHOWN], model.move(items[:N_SHOWN], without_light), plain[:N_SHOWN])
    picture = mosaic(np.array([cropped(model, at_sheet_size(model, x), 1) for x in strips]))
    figure, (axes,) = panels(1, 1, 0.6 + 8 * picture.shape[0] / picture.shape[1])
    show(axes, picture)
    middles = len(picture) * np.array([1, 3, 5]) / 6
    axes.set_yticks(middles, ["as they are", "shape alone", "normalised"])
    save(figure, [found.folder / "normalised.png"], [dataset.title])


def _write_fits(found: Findings, fits: np.ndarray) -> None:
    """Each image's, and a sheet of the worst."""
    dataset = found.dataset
    table = pd.DataFrame({"name": dataset.names, "fit": fits}).sort_values("fit")
    write_table(table, found.folder / "fits.csv")
    height, width = dataset.item_shape[:2]
    figure, axes = panels(2, N_WORST // 2, 1.2 + 2.8 * height / width)
    for panel, row in zip_longest(axes, table[:N_WORST].itertuples()):
        panel.set_axis_off()
        if row:
            item = dataset.floats(np.array([row.Index]))
            show(panel, found.model.at_display_size(item, SHEET_SIDE)[0])
            panel.set_title(f"{row.name[-20:]}\n{row.fit:.2f}", size=8, parse_math=False)
    figure.suptitle(f"The images that fit worst. The median fit is {np.median(fits):.2f} of 1.")
    save(figure, [found.folder / "worst.png"], [dataset.title])


def _draw_sheet(found: Findings, titles: dict[int, str]) -> None:
    n_rows = 40 if len(found.dataset.item_shape) == 1 else 3 if len(titles) > 5 else 8
    items = _examples(found, n_rows)
    figure = sheet(found.model, items, found.model.clean_strength, 2, titles, large=True)
    figure.suptitle(heading_of(found.model, found.score.iloc[0]), wrap=True)
    _save(found, figure, "traversals", EFFECTS_KEY * (found.effects is not None))


def _animate(found: Findings, titles: list[str]) -> None:
    count = 6 if found.dataset.images[0].size < 20_000 else 3
    items = found.model.at_display_size(_examples(found, count))
    strengths = np.linspace(-1, 1, N_FRAMES) * found.model.clean_strength
    for k, strip in enumerate(traverse(found.model, items, strengths)):
        write_animation(strip, found.folder / f"animations/transformation-{k}.gif", titles[k])


def _write_findings(
    found: Findings, stability: pd.DataFrame, names: list[str], measured: pd.DataFrame
) -> pd.DataFrame:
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
    about = about.join(measured).join(stability.plane_with.astype("Int64"))
    write_table(about, found.folder / "transformations.csv")
    for title, table in {"stability": stability, "covariates": related}.items():
        table = table.assign(name=table.transformation.map(dict(enumerate(names))))
        write_table(table, found.folder / f"{title}.csv")
    return related


def _draw_findings(
    found: Findings,
    stability: pd.DataFrame,
    related: pd.DataFrame,
    names: list[str],
    shown: list[int],
) -> None:
    model = found.model
    known = found.metadata
    items = found.dataset.held_out(500)
    colour = known.table.get(known.colour_by)
    embedding = plot_embedding(
        model,
        items,
        [*dict.fromkeys([*shown, 0, 1])][:2],
        colour,
        names,
        stability,
        found.colours,
        found.coordinates,
    )
    _save(found, embedding, "embedding")
    _save(found, plot_fields(model, items, names=names, stability=stability, only=shown), "fields")
    _save(found, plot_stability(stability, names), "stability")
    if related.transformation.notna().any():
        _save(found, plot_covariates(related, names, stability), "covariates")


def _save(found: Findings, figure: Figure, name: str, key: str = "") -> None:
    save(
        figure,
        [found.folder / f"{name}.{kind}" for kind in ("png", "pdf")],
        [found.dataset.title],
        key,
    )
