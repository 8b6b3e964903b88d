"""The verb that opens a page in which to annotate."""

from pathlib import Path
from typing import Any

import click

from liefit.cli.aligning import device_option, features_option, mirror_option, weights_option
from liefit.cli.options import EXISTING, UserPath, format_options, out_format_option, skip_option


@click.command()
@click.argument("photos", type=EXISTING)
@click.option(
    "--out",
    required=True,
    type=UserPath(path_type=Path),
    help="A landmark file, such as .tps or .csv; or a folder for masks.",
)
@click.option("--points", type=EXISTING, metavar="FILE", help="Landmarks to start from.")
@click.option("--masks", type=EXISTING, metavar="FOLDER", help="Masks to start from.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: a free one]")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@out_format_option
@format_options
@mirror_option
@features_option
@weights_option
@device_option
@skip_option
def label(photos: Path, out: Path, points: Path | None, masks: Path | None, **options: Any) -> None:
    """Click one of PHOTOS in a page, and then check and correct what is proposed for the others.

    Every change is saved at once, and the same command goes on from where you stopped.

    \b
    Examples:
      liefit label wings --out landmarks.tps
      liefit label scans --out masks
    """
    from liefit.align.label.document import Document
    from liefit.align.label.masks import MaskDocument
    from liefit.align.label.points import PointDocument
    from liefit.align.label.proposer import Proposer
    from liefit.align.label.server import serve
    from liefit.align.settings import AlignerSettings
    from liefit.io.outputs import Outputs
    from liefit.io.reading import open_pictures

    wants_masks = out.is_dir() or not out.suffix
    if points and wants_masks:
        raise click.UsageError("with --points, --out is a file, such as landmarks.tps")
    if masks and not wants_masks:
        raise click.UsageError("with --masks, --out is a folder")
    chosen = {name: options[name] for name in ("mirror", "features", "weights", "device")}
    settings = AlignerSettings.parse({k: value for k, value in chosen.items() if value is not None})
    pictures = open_pictures(photos, options["skip_unreadable"])
    if (start := points or masks) and (out.is_file() or any(out.glob("*"))):
        click.echo(f"Going on with {out} as it is; {start} only starts a new one.", err=True)
    document: Document
    if wants_masks:
        document = MaskDocument(out, pictures, masks, photos, options["file_options"].get("pixels"))
        Outputs(out, [photos]).mark()
    else:
        document = PointDocument(out, pictures, points, **options["file_options"])
    proposer = Proposer(document, settings)
    serve(document, proposer, options["port"], not options["no_browser"], click.echo)
