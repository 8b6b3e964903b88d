"""The verbs that align a collection."""

from pathlib import Path
from typing import Any

import click

from liefit.cli.options import (
    EXISTING,
    FOLDER,
    UserPath,
    crop_option,
    overwrite_option,
    skip_option,
)
from liefit.io.files import metadata_file

WARPS = click.Choice(["shift", "rigid", "similarity", "affine", "smooth"])


@click.command()
@click.argument("photos", type=EXISTING)
@click.option("--out", required=True, type=FOLDER, help="A folder.")
@click.option("--warp", type=WARPS, help="[default: smooth]")
@click.option(
    "--rotation", metavar="DEGREES", help="The largest turn; 180 is any.  [default: auto]"
)
@click.option("--mirror", is_flag=True, default=None, help="Let a picture be flipped.")
@click.option(
    "--features",
    type=click.Choice(["edges", "pretrained"]),
    help="For photographs with backgrounds, pretrained.",
)
@click.option("--weights", metavar="FOLDER", help="Of the pretrained model, in place of the hub's.")
@click.option("--reference", metavar="FILE", help="The picture whose frame the template takes.")
@crop_option
@click.option("--metadata", type=EXISTING, metavar="CSV", help="To test the shape modes against.")
@click.option("--model", type=EXISTING, help="Align to its template, which stays as it is.")
@click.option("--device", type=click.Choice(["auto", "cpu", "gpu"]), help="[default: auto]")
@skip_option
@overwrite_option
def align(photos: Path, out: Path, model: Path | None, **options: Any) -> None:
    """Align PHOTOS (a folder or a zip of two or more, at any sizes) to a template of them all.

    It leaves model.npz, template.png, aligned/, poses.csv, the shape modes and report.html.

    \b
    Example:
      liefit align wings --out found
    """
    from liefit import Aligner
    from liefit.align.files import align_files, open_aligner
    from liefit.io.outputs import Outputs
    from liefit.io.reading import open_pictures

    metadata = metadata_file(photos, options.pop("metadata"))
    outputs = Outputs(
        out, [photos, model, metadata, options["reference"]], options.pop("overwrite")
    )
    skip = options.pop("skip_unreadable")
    given = {name: value for name, value in options.items() if value is not None}
    if model and (fixed := sorted(set(given) - {"weights", "device"})):
        raise click.UsageError(f"--{fixed[0]} is fixed by --model; leave one of them out")
    aligner = (open_aligner(model) if model else Aligner()).set_params(**given)
    click.echo(
        "\n".join(align_files(aligner, open_pictures(photos, skip), metadata, outputs, not model))
    )


@click.command()
@click.argument("model", type=EXISTING)
@click.argument("photos", type=EXISTING)
@click.option("--points", type=EXISTING, metavar="FILE", help="CSV, TPS or COCO JSON.")
@click.option(
    "--masks", type=EXISTING, metavar="FOLDER", help="Label images, named as their pictures."
)
@click.option(
    "--out",
    required=True,
    type=UserPath(path_type=Path),
    help="A file for points, or a folder for masks.",
)
@click.option(
    "--y-up", is_flag=True, help="In the file, y counts from the bottom. In TPS it always does."
)
@skip_option
@overwrite_option
def annotate(
    model: Path, photos: Path, points: Path | None, masks: Path | None, out: Path, **flags: bool
) -> None:
    """Carry the points or the masks of a few of PHOTOS to all, in the format that they came in.

    MODEL is what `liefit align` left. In CSV and COCO files y runs down, and in TPS files up.

    \b
    Example:
      liefit annotate found/model.npz wings --points one.tps --out all.tps
    """
    from liefit.align.files import annotate_masks, annotate_points, open_aligner
    from liefit.io.outputs import Outputs
    from liefit.io.reading import open_pictures

    if bool(points) == bool(masks):
        raise click.UsageError("give --points or --masks")
    if points and (out.is_dir() or not out.suffix):
        out = out / points.name
    outputs = Outputs(
        out.parent if points else out, [photos, model, points, masks], flags["overwrite"]
    )
    given = (open_aligner(model), open_pictures(photos, flags["skip_unreadable"]))
    if points:
        click.echo("\n".join(annotate_points(*given, points, flags["y_up"], out, outputs)))
    elif masks:
        click.echo("\n".join(annotate_masks(*given, masks, outputs)))
