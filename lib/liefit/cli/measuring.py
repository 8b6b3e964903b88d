"""The verb that turns landmarks or masks into results."""

import math
from pathlib import Path
from typing import Any

import click

from liefit.cli.options import EXISTING, FOLDER, format_options, overwrite_option


@click.command()
@click.argument("path", type=EXISTING, metavar="FILE_OR_MASKS")
@click.option("--out", required=True, type=FOLDER, help="A folder.")
@click.option("--metadata", type=EXISTING, metavar="CSV", help="Each of its columns is tested.")
@click.option(
    "--classes", multiple=True, metavar="COLUMN", help="A column whose numbers stand for groups."
)
@click.option(
    "--scale",
    type=click.FloatRange(0, 1e9, min_open=True),
    metavar="MM_PER_PIXEL",
    help="[default: the file's own]",
)
@click.option("--photos", type=EXISTING, help="The pictures, if they hold the pixel size.")
@click.option(
    "--distance",
    "distances",
    nargs=2,
    multiple=True,
    metavar="A B",
    help="Two landmarks, by name or by number. Give it for each distance.",
)
@click.option(
    "--without", multiple=True, metavar="LANDMARK", help="Leave it out of the sizes and shapes."
)
@click.option(
    "--mirror/--no-mirror",
    default=None,
    help="Whether mirrored specimens are reflected.  [default: where that is clearly right]",
)
@format_options
@overwrite_option
def measure(
    path: Path,
    out: Path,
    metadata: Path | None,
    classes: tuple[str, ...],
    photos: Path | None,
    file_options: dict[str, Any],
    overwrite: bool,
    **choices: Any,
) -> None:
    """Measure a file of landmarks, or a folder of masks, and compare groups of the pictures.

    Landmarks give sizes, distances and Procrustes shapes. Masks give each label's area, perimeter
    and axes. It leaves measurements.csv, a plot, the tests and report.html.

    \b
    Examples:
      liefit measure all.tps --out measured --metadata wings.csv --distance 1 7
      liefit measure all-masks --out measured --scale 0.175
    """
    from liefit.align.measure import files
    from liefit.align.measure.masks import measure_masks
    from liefit.io.outputs import Outputs
    from liefit.io.reading import open_pictures

    if math.isnan(choices["scale"] or 0):
        raise click.BadParameter("it must be a number", param_hint="--scale")
    if classes and not metadata:
        raise click.UsageError("--classes needs --metadata")
    outputs = Outputs(out, [path, metadata, photos], overwrite)
    outputs.check_apart()
    outputs.check_model()
    pictures = open_pictures(photos) if photos else None
    if not files.holds_masks(path):
        measured = files.measure_landmarks(path, pictures, file_options, **choices)
    elif choices["distances"] or choices["without"]:
        raise click.UsageError("--distance and --without need landmarks, and these are masks")
    else:
        measured = measure_masks(path, pictures, choices["scale"], file_options.get("pixels"))
    click.echo("\n".join(files.write_results(measured, metadata, classes, outputs)))
