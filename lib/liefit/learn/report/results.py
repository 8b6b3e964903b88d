"""What was found, for people: tables, figures and a page, under the user's names."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from liefit.align.relations import told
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


def write_results(findings: Findings, given: Names, paths: tuple[str, str]) -> list[str]:
    """Write every result, and return the transformations' names.

    `paths` are those of the model and the images, for the commands that the page offers.
    """
    defaults = None
    notes: list[str] = []
    if findings.effects is not None:
        defaults, notes = described(findings.effects, named(findings.effects))
        write_table(findings.effects, findings.folder / "effects.csv")
    names = names_of(findings.model, given, defaults)
    shown = [index_of(key, names) for key in findings.show]
    shown = shown or stable_first(findings.stability, len(names))
    _draw_moves(findings, names, notes, shown)
    _write_tables_and_page(findings, names, shown, paths)
    return names


def _draw_moves(findings: Findings, names: list[str], notes: list[str], shown: list[int]) -> None:
    titles = titles_of(names, findings.stability, notes)
    _draw_sheet(findings, {k: titles[k] for k in shown})
    _animate(findings, titles_of(names, findings.stability))
    if findings.fits is not None:
        _draw_normalised(findings, findings.fits)
        _write_fits(findings, findings.fits)


def _write_tables_and_page(
    findings: Findings, names: list[str], shown: list[int], paths: tuple[str, str]
) -> None:
    stability = findings.stability
    write_table(findings.score, findings.folder / "score.csv")
    measured = sizes(findings.model, findings.dataset.held_out(N_MEASURED))
    _write_coordinates(findings, names, measured)
    related = None
    if stability is not None:
        related = _write_findings(findings, stability, names, measured)
        _draw_findings(findings, stability, related, names, shown)
    page = explorer(
        findings.model,
        findings.dataset,
        findings.pairs,
        findings.effects,
        findings.coordinates,
        findings.score.verdict[0],
        names=names,
        stability=stability,
        covariates=related,
        metadata=findings.metadata.table,
        colour_by=findings.metadata.colour_by,
        colours=findings.colours,
        paths=paths,
    )
    storage.write_text(findings.folder / "explorer.html", page)


def _held_out(findings: Findings) -> np.ndarray:
    return np.arange(len(findings.coordinates)) >= findings.dataset.n_train


def _write_coordinates(findings: Findings, names: list[str], measured: pd.DataFrame) -> None:
    """Write each item's coordinates, in the order of the source."""
    labels = findings.metadata.table.get(findings.metadata.label, "")
    table = pd.DataFrame(
        {"name": findings.dataset.names, "label": labels, "held_out": _held_out(findings)}
    )
    places = pd.DataFrame(findings.coordinates).add_prefix("transformation_")
    if findings.named_columns:
        places.columns = titles_of(names, None)
        for title, (deviation, unit) in zip(list(places), measured.to_numpy(), strict=True):
            if unit:
                places[f"{title}, in {unit}"] = places[title] * deviation
    table = table.join(places)
    write_table(table.iloc[np.argsort(findings.dataset.places)], findings.folder / "embedding.csv")


def _examples(findings: Findings, count: int) -> np.ndarray:
    """Return the items that the user named; or else typical held-out ones, of each label."""
    if findings.examples:
        named_rows = [example_row(findings.dataset, name) for name in findings.examples]
        return findings.dataset.floats(np.array(named_rows))
    rows = np.flatnonzero(_held_out(findings))
    if findings.fits is not None and len(rows) >= 2 * count:
        rows = rows[findings.fits[rows] >= np.median(findings.fits[rows])]
        extremes = np.abs(findings.coordinates[rows]).max(axis=1)
        rows = rows[np.sort(np.argsort(extremes)[: max(count, len(rows) // 4)])]
    return findings.dataset.floats(rows[varied(findings.dataset.labels[rows], count)])


def example_row(dataset: Prepared, name: str) -> int:
    """Return the row of the one item with that name, whose folder and suffix may be left out."""
    names = dataset.names.tolist()
    rows = [row for row, own in enumerate(names) if own == name]
    rows = rows or [
        row for row, own in enumerate(names) if name in (Path(own).name, Path(own).stem)
    ]
    if len(rows) != 1:
        raise ValueError(f"the example {name!r} names {len(rows)} items; one is like {names[0]!r}")
    return rows[0]


def _draw_normalised(findings: Findings, fits: np.ndarray) -> None:
    """Draw the template and what normalising does, from the half of the images that fits better."""
    model, dataset = findings.model, findings.dataset
    room = TEMPLATE_VALUES // dataset.images[0].size + LEAST_AVERAGED
    rows = spaced(np.flatnonzero(fits >= np.median(fits)), room)[:MOST_AVERAGED]
    items = dataset.floats(rows)
    back = model.model_.back_from(findings.coordinates[rows], None)
    plain = model.move(items, back)
    (template,) = model.at_display_size(plain.mean(axis=0)[None], SHEET_SIDE)
    as_picture(template).save(findings.folder / "template.png")

    without_light = back[:N_SHOWN] * ~np.isin(model.kinds_, ["light", "colour"])
    strips = (items[:N_SHOWN], model.move(items[:N_SHOWN], without_light), plain[:N_SHOWN])
    picture = mosaic(np.array([cropped(model, at_sheet_size(model, x), 1) for x in strips]))
    figure, (axes,) = panels(1, 1, 0.6 + 8 * picture.shape[0] / picture.shape[1])
    show(axes, picture)
    middles = len(picture) * np.array([1, 3, 5]) / 6
    axes.set_yticks(middles, ["as they are", "shape alone", "normalised"])
    save(figure, [findings.folder / "normalised.png"], [dataset.title])


def _write_fits(findings: Findings, fits: np.ndarray) -> None:
    """Write how well each image fits, and draw the worst."""
    dataset = findings.dataset
    table = pd.DataFrame({"name": dataset.names, "fit": fits}).sort_values("fit")
    write_table(table, findings.folder / "fits.csv")
    height, width = dataset.item_shape[:2]
    figure, axes = panels(2, N_WORST // 2, 1.2 + 2.8 * height / width)
    for panel, row in zip_longest(axes, table[:N_WORST].itertuples()):
        panel.set_axis_off()
        if row:
            item = dataset.floats(np.array([row.Index]))
            show(panel, findings.model.at_display_size(item, SHEET_SIDE)[0])
            panel.set_title(f"{row.name[-20:]}\n{row.fit:.2f}", size=8, parse_math=False)
    figure.suptitle(f"The images that fit worst. The median fit is {np.median(fits):.2f} of 1.")
    save(figure, [findings.folder / "worst.png"], [dataset.title])


def _draw_sheet(findings: Findings, titles: dict[int, str]) -> None:
    n_rows = 3 if len(titles) > 5 else 8
    if len(findings.dataset.item_shape) == 1:  # vectors are drawn as points
        n_rows = 40
    items = _examples(findings, n_rows)
    figure = sheet(findings.model, items, findings.model.clean_strength, 2, titles, large=True)
    figure.suptitle(heading_of(findings.model, findings.score.iloc[0]), wrap=True)
    _save(findings, figure, "traversals", "" if findings.effects is None else EFFECTS_KEY)


def _animate(findings: Findings, titles: list[str]) -> None:
    count = 6 if findings.dataset.images[0].size < 20_000 else 3
    items = findings.model.at_display_size(_examples(findings, count))
    strengths = np.linspace(-1, 1, N_FRAMES) * findings.model.clean_strength
    for k, strip in enumerate(traverse(findings.model, items, strengths)):
        write_animation(strip, findings.folder / f"animations/transformation-{k}.gif", titles[k])


def _write_findings(
    findings: Findings, stability: pd.DataFrame, names: list[str], measured: pd.DataFrame
) -> pd.DataFrame:
    """Write the tables of the transformations, and return that of the covariates."""
    model = findings.model
    metadata = findings.metadata
    related = covariates(
        model,
        findings.dataset.images,
        metadata.table,
        classes=metadata.classes,
        held_out=_held_out(findings),
        coordinates=findings.coordinates,
    )
    about = pd.DataFrame({"name": names, "kind": model.kinds_, "share": model.shares_})
    about = about.reset_index(names="transformation").join(stability[["match", "stable"]])
    about["follows"] = about.transformation.map(told(related))
    about = about.join(measured).join(stability.plane_with.astype("Int64"))
    write_table(about, findings.folder / "transformations.csv")
    for title, table in {"stability": stability, "covariates": related}.items():
        table = table.assign(name=table.transformation.map(dict(enumerate(names))))
        write_table(table, findings.folder / f"{title}.csv")
    return related


def _draw_findings(
    findings: Findings,
    stability: pd.DataFrame,
    related: pd.DataFrame,
    names: list[str],
    shown: list[int],
) -> None:
    model = findings.model
    metadata = findings.metadata
    items = findings.dataset.held_out(500)
    colour = metadata.table.get(metadata.colour_by)
    embedding = plot_embedding(
        model,
        items,
        [*dict.fromkeys([*shown, 0, 1])][:2],
        colour,
        names,
        stability,
        findings.colours,
        findings.coordinates,
    )
    _save(findings, embedding, "embedding")
    _save(
        findings, plot_fields(model, items, names=names, stability=stability, only=shown), "fields"
    )
    _save(findings, plot_stability(stability, names), "stability")
    if related.transformation.notna().any():
        _save(findings, plot_covariates(related, names, stability), "covariates")


def _save(findings: Findings, figure: Figure, name: str, key: str = "") -> None:
    save(
        figure,
        [findings.folder / f"{name}.{kind}" for kind in ("png", "pdf")],
        [findings.dataset.title],
        key,
    )
