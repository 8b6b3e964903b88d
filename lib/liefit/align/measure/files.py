"""What `liefit measure` reads and writes."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from liefit.align.measure import groups, plots, scales
from liefit.align.measure.measured import Measured, Outline
from liefit.align.measure.points import measure_points
from liefit.align.report.pages import render
from liefit.io import storage
from liefit.io.collection import Collection
from liefit.io.figures import save
from liefit.io.files import holds_image_files
from liefit.io.landmarks import read_landmarks
from liefit.io.outputs import Outputs
from liefit.io.writing import write_table

RESULTS = (
    "measurements.csv",
    "report.html",
    "procrustes.csv",
    "components.csv",
    "shapes.png",
    "areas.png",
    "tests.csv",
)
DIGITS = "%.9g"


def holds_masks(path: Path) -> bool:
    """A folder of labelme's files holds pictures too."""
    is_labelme = any(b'"shapes"' in file.read_bytes() for file in path.rglob("[!.]*.json"))
    return holds_image_files(path) and not is_labelme


def measure_landmarks(
    path: Path, pictures: Collection | None, file_options: dict[str, Any], **choices: Any
) -> Measured:
    data = read_landmarks(path, pictures, **file_options)
    is_tps = data.layout.format == "tps" and not np.isnan(data.scales).all()
    if pictures and not is_tps:  # a TPS does not say in what unit its own scales are
        own = data.scales[: len(pictures)]
        calibrated = np.array([header.pixel_mm for header in pictures.headers], float)
        np.copyto(own, calibrated, where=np.isnan(own))
    return measure_points(data, "as SCALE" if is_tps else scales.MILLIMETRES, **choices)


def write_results(
    measured: Measured, metadata_path: Path | None, classes: Sequence[str], outputs: Outputs
) -> list[str]:
    """Write the tables, the figure and the page, and return what to tell the user."""
    table, outline = measured.table, measured.outline
    metadata = pd.DataFrame(index=table.index)
    if metadata_path:
        metadata = groups.read_columns(metadata_path, table.name.tolist(), classes)
    tests, said = groups.compared(measured, metadata)
    notes = measured.notes + said
    source = [outputs.sources[0].resolve().name]
    with outputs.staged(RESULTS) as folder:
        write_table(_joined(table, metadata), folder / "measurements.csv", DIGITS)
        if metadata_path:
            write_table(tests, folder / "tests.csv")
        figure = None
        if outline:
            write_table(_coordinates(outline, table.name), folder / "procrustes.csv", DIGITS)
        if outline and len(outline.shapes.axes):
            write_table(_components(outline), folder / "components.csv", DIGITS)
            figure = folder / "shapes.png"
            key = "Outliers are named. Each wireframe is drawn over the mean shape, which is grey."
            plot = plots.plot_shapes(outline, table.name, plots.colouring(metadata))
            save(plot, [figure], source, key)
        elif measured.things == "masks":
            figure = folder / "areas.png"
            plot = plots.plot_areas(measured, plots.colouring(metadata))
            save(plot, [figure], source, "Outliers in any label are named.")
        page = render(
            "measured.html",
            source=source[0],
            notes=notes,
            figure=figure and b64encode(figure.read_bytes()).decode(),
            has_shapes=bool(outline),
            tests=tests.to_dict("records"),
        )
        storage.write_text(folder / "report.html", page)
    return [*notes, f"The results are in {outputs.folder}: open measurements.csv or report.html."]


def _joined(table: pd.DataFrame, metadata: pd.DataFrame) -> pd.DataFrame:
    """Put the metadata after the names, with a mark on any title that is taken."""
    # As text, since a long number may be a specimen's label, whose digits all count.
    cells = metadata.map(lambda cell: f"{cell:.15g}" if isinstance(cell, float) else cell, "ignore")
    cells = cells.rename(columns=lambda title: f"{title}_metadata" if title in table else title)
    return pd.concat([table[["name"]], cells, table.drop(columns="name")], axis=1)


def _coordinates(outline: Outline, names: pd.Series) -> pd.DataFrame:
    titles = [f"{title}_{axis}" for title in outline.titles for axis in "xy"]
    numbers = pd.DataFrame(outline.shapes.coordinates.view(float), outline.rows, titles)
    return pd.concat([names[outline.rows], numbers], axis=1)


def _components(outline: Outline) -> pd.DataFrame:
    shapes = outline.shapes
    names = [f"PC{k + 1}" for k in range(len(shapes.axes))]
    return pd.DataFrame({"component": names, "variance": shapes.variances, "share": shapes.shares})
