"""The verbs that use a saved model."""

import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from liefit.cli.aligning import weights_option
from liefit.cli.options import EXISTING, FILE, FOLDER, overwrite_option, skip_option

place_option = click.option(
    "--place/--no-place",
    default=True,
    help="Find the thing in each photograph, or apply MODEL as the picture lies.  [default: place]",
)


def file_options(command: Any) -> Any:
    for option in (
        overwrite_option,
        skip_option,
        weights_option,
        place_option,
        click.option(
            "--frame",
            nargs=4,
            type=float,
            metavar="L T R B",
            help="Place MODEL by hand: where a whole training image would lie, in shares of the "
            "picture. They may be under 0 or over 1.",
        ),
        click.option("--out", required=True, type=FOLDER, help="The folder to write to."),
        click.argument("images", type=EXISTING),
        click.argument("model", type=EXISTING),
    ):
        command = option(command)
    return command


@click.command()
@file_options
@click.option(
    "--by",
    "moves",
    multiple=True,
    required=True,
    metavar="NAME=STRENGTH",
    help="A transformation's name or number, and how far to move. Give --by for each.",
)
@click.option(
    "--look/--no-look",
    default=None,
    help="Add the appearance that goes with a move, such as teeth.  [default: if steered]",
)
def edit(moves: tuple[str, ...], look: bool | None, **files: Any) -> None:
    """Move IMAGES (a file, a folder or a zip) along the transformations of MODEL.

    A model of photographs is placed where its thing lies. Each image keeps its name, size, bit
    depth, format, transparency and colour profile.

    \b
    Example:
      liefit edit found/model.npz photos --by smile=2 --by 3=-1 --out edited
    """
    by: dict[str, float] = defaultdict(float)
    for move in moves:
        name, _, strength = move.rpartition("=")
        try:
            by[name] += float(strength)
        except ValueError:
            raise click.BadParameter(f"write {move!r} as NAME=1.5", param_hint="--by") from None
    _write(**files, by=by, look=look)


@click.command()
@file_options
@click.option(
    "--only",
    multiple=True,
    metavar="NAME",
    help="A name, or a kind such as motion. More may follow.",
)
@click.option(
    "--relight/--no-relight",
    default=None,
    help="Change light and colour too.  [default: not in measurements, or where MODEL fits poorly]",
)
@click.option("--masks", type=EXISTING, metavar="FOLDER", help="Label images, to move in step.")
@click.option(
    "--pixels",
    type=click.Choice(["upright", "stored"]),
    help="Whether the mask of a photograph with an EXIF turn was drawn after that turn, or before.",
)
@click.option("--undo", is_flag=True, help="Take normalised IMAGES back, by their coordinates.csv.")
@click.argument("more", nargs=-1, metavar="")
def normalize(only: tuple[str, ...], more: tuple[str, ...], **files: Any) -> None:
    """Bring IMAGES (a file, a folder or a zip) to the average of each transformation of MODEL.

    That changes a photograph's light too, unless --only motion is given. Each keeps its name,
    size, bit depth and format, and coordinates.csv says how far it was moved.

    \b
    Example:
      liefit normalize found/model.npz digits --only slant thickness --out upright
    """
    if more and not only:
        raise click.UsageError(f"Got an extra argument, {more[0]!r}; names follow --only")
    _write(**files, only=only + more)


@click.command()
@click.argument("model", type=EXISTING)
@click.argument("images", type=EXISTING)
@click.option(
    "--labels", required=True, type=EXISTING, metavar="CSV", help="A row for each labelled file."
)
@click.option("--column", help="A column of numbers or of two classes.  [default: the labels]")
@click.option("--name", help="The new transformation's name.  [default: the column's]")
@click.option("--out", required=True, type=FILE, help="The new model.")
@place_option
@weights_option
@overwrite_option
def steer(
    model: Path,
    images: Path,
    labels: Path,
    column: str | None,
    name: str | None,
    out: Path,
    place: bool,
    weights: str | None,
    overwrite: bool,
) -> None:
    """Add to MODEL a transformation that raises a label of IMAGES. A few hundred labels are enough.

    \b
    Example:
      liefit steer found/model.npz faces --labels faces.csv --column Smiling \\
          --name smile --out smile.npz
    """
    from liefit import WarpLearner, load, read_dataset
    from liefit.io.metadata import label_of
    from liefit.io.outputs import Outputs

    outputs = Outputs(out.parent, [model, images, labels], overwrite)
    outputs.check([out.name])
    if not isinstance(learner := load(model), WarpLearner):
        raise ValueError(f"{model} is not a warp model; `liefit learn` makes one from images")
    learner.set_params(place=place, weights=weights or learner.weights)
    columns = read_dataset(images, like=learner, metadata=labels).metadata or {}
    if not (title := label_of(columns, column, labels)):
        raise ValueError(f"give --column one of {list(columns)}")
    steered = learner.steer(images, columns[title], name or title)
    with outputs.staged() as folder:
        steered.save(folder / out.name)
    low, high = steered.model_.ends[-1]
    click.echo(f"Wrote {out}. Its transformation {steered.names_[-1]!r} runs from {low} to {high}.")


def _write(
    model: Path,
    images: Path,
    out: Path,
    skip_unreadable: bool,
    overwrite: bool,
    masks: Path | None = None,
    undo: bool = False,
    pixels: str | None = None,
    frame: tuple[float, float, float, float] | None = None,
    place: bool = True,
    weights: str | None = None,
    relight: bool | None = None,
    **how: Any,
) -> None:
    from liefit.imaging.weights import MODEL
    from liefit.io.files import holds_image_files
    from liefit.io.outputs import Outputs
    from liefit.learn.editing.edit import WarpEdit, edit_for, open_model
    from liefit.learn.editing.files import edit_source
    from liefit.learn.editing.normalising import normalize_files
    from liefit.learn.warp.spots import Spot

    if frame and not (
        all(map(math.isfinite, frame)) and frame[0] < frame[2] and frame[1] < frame[3]
    ):
        raise click.BadParameter("L must be less than R, and T than B", param_hint="--frame")
    change = edit_for(open_model(model), **how)
    if isinstance(change, WarpEdit):
        spot = Spot(frame) if frame else None
        change = replace(change, spot=spot, place=place, weights=weights or MODEL, relight=relight)
    elif frame:
        raise click.UsageError("--frame needs a warp model")
    everything = not (change.chosen or undo)
    unstable = change.fitted.provenance.get("unstable", ())
    if named := [change.names[k] for k in unstable if everything or k in change.chosen]:
        verb = "is" if len(named) == 1 else "are"
        click.echo(f"Warning: {'; '.join(named)} {verb} unstable: see stability.csv.", err=True)
    shades = [kind for kind in ("light", "colour") if kind in change.fitted.kinds]
    if everything and shades and relight is None:
        click.echo(
            f"This changes a photograph's {' and '.join(shades)} too; --only motion does not.",
            err=True,
        )
    outputs = Outputs(out, [model, images, masks], overwrite)
    if isinstance(change, WarpEdit) and not change.by and holds_image_files(images):
        count = normalize_files(change, images, outputs, skip_unreadable, masks, undo, pixels)
    elif masks or undo:
        raise click.UsageError("--masks and --undo need image files and a warp model")
    else:
        count = edit_source(change, images, outputs, skip_unreadable)
    click.echo(f"Wrote {count} to {out}.")
