"""The verbs that align a collection."""

from pathlib import Path
from typing import Any

import click

from liefit.cli.options import (
    EXISTING,
    FOLDER,
    UserPath,
    crop_option,
    format_options,
    out_format_option,
    overwrite_option,
    skip_option,
)
from liefit.io.files import metadata_file

WARPS = click.Choice(["shift", "rigid", "similarity", "affine", "smooth"])
mirror_option = click.option(
    "--mirror/--no-mirror",
    default=None,
    help="Whether a picture may be flipped.  [default: where that is clearly right]",
)
features_option = click.option(
    "--features",
    type=click.Choice(["auto", "edges", "pretrained"]),
    help="With edges, the pretrained network is neither fetched nor used.  [default: auto]",
)
weights_option = click.option(
    "--weights", metavar="FOLDER", help="The pretrained network's, in place of the model hub's."
)
device_option = click.option(
    "--device", type=click.Choice(["auto", "cpu", "gpu"]), help="[default: auto]"
)


@click.command()
@click.argument("photos", type=EXISTING)
@click.option("--out", required=True, type=FOLDER, help="A folder.")
@click.option("--warp", type=WARPS, help="[default: smooth]")
@click.option(
    "--rotation", metavar="DEGREES", help="The largest turn; 180 is any.  [default: auto]"
)
@mirror_option
@features_option
@weights_option
@click.option("--reference", metavar="FILE", help="The picture whose frame the template takes.")
@crop_option
@click.option("--metadata", type=EXISTING, metavar="CSV", help="To test the shape modes against.")
@click.option("--model", type=EXISTING, help="Align to its template, which stays as it is.")
@device_option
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
@click.argument("paths", nargs=-1, required=True, type=EXISTING, metavar="[MODEL] PHOTOS")
@click.option("--points", type=EXISTING, metavar="FILE", help="TPS, CSV, COCO or labelme JSON.")
@click.option(
    "--masks", type=EXISTING, metavar="FOLDER", help="Label images, named as their pictures."
)
@click.option(
    "--out",
    required=True,
    type=UserPath(path_type=Path),
    help="A .tps, .csv or .json for points, or a folder for masks.",
)
@out_format_option
@click.option(
    "--scale",
    type=click.FloatRange(0, 1e9, min_open=True),
    metavar="MM_PER_PIXEL",
    help="For the pictures that have none.",
)
@format_options
@mirror_option
@features_option
@weights_option
@device_option
@skip_option
@overwrite_option
def annotate(
    paths: tuple[Path, ...], points: Path | None, masks: Path | None, out: Path, **options: Any
) -> None:
    """Carry the points or the masks of a few pictures to all of PHOTOS.

    Correct some of the results and give them back, and the others improve. A MODEL from
    `liefit align` is not needed, and only lends its settings.

    \b
    Examples:
      liefit annotate wings --points one.tps --out all.tps
      liefit annotate scans --masks drawn --out all-masks
    """
    from liefit.align.annotate.mask_files import annotate_masks
    from liefit.align.annotate.point_files import annotate_points
    from liefit.align.settings import AlignerSettings
    from liefit.io.outputs import Outputs
    from liefit.io.reading import open_pictures

    if bool(points) == bool(masks):
        raise click.UsageError("give --points or --masks")
    if len(paths) > 2:
        raise click.UsageError("give one folder of PHOTOS, and not its files")
    file_options = options["file_options"]
    is_folder = out.is_dir() or not out.suffix
    if points and points.is_file() and is_folder and file_options.get("out_format") != "labelme":
        out = out / points.name
    outputs = Outputs(out.parent if points else out, [*paths, points, masks], options["overwrite"])
    model = None
    if len(paths) == 2:
        from liefit.align.files import open_aligner

        model = open_aligner(paths[0]).model_
    chosen = {name: options[name] for name in ("mirror", "features", "weights", "device")}
    chosen = {name: value for name, value in chosen.items() if value is not None}
    settings = AlignerSettings.parse((dict(model.settings) if model else {}) | chosen)
    photos = paths[-1]
    pictures = open_pictures(photos, options["skip_unreadable"])
    if points:
        lines = annotate_points(
            photos,
            pictures,
            points,
            settings,
            model,
            out,
            outputs,
            options["scale"],
            **file_options,
        )
    elif masks:
        lines = annotate_masks(
            photos, pictures, masks, settings, model, outputs, file_options.get("pixels")
        )
    click.echo("\n".join(lines))
