"""The verbs that use a saved model."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import click

from liefit.cli.options import EXISTING, FILE, FOLDER, overwrite_option, skip_option


def file_options(command: Any) -> Any:
    for option in (
        overwrite_option,
        skip_option,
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

    Each keeps its name, size, bit depth, format, transparency and colour profile.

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

    That changes their light too, unless --only motion is given. Each keeps its name, size, bit
    depth and format, and coordinates.csv says how far it was moved.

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
@overwrite_option
def steer(
    model: Path,
    images: Path,
    labels: Path,
    column: str | None,
    name: str | None,
    out: Path,
    overwrite: bool,
) -> None:
    """Add to MODEL a transformation that raises a label of IMAGES. A few hundred labels are enough.

    \b
    Example:
      liefit steer found/model.npz faces --labels faces.csv --column Smiling \\
          --name smile --out smile.npz
    """
    from liefit import WarpLearner, load, read_dataset
    from liefit.io.metadata import label_of, read_metadata
    from liefit.io.outputs import Outputs
    from liefit.io.reading import open_pictures

    outputs = Outputs(out.parent, [model, images, labels], overwrite)
    outputs.check([out.name])
    if not isinstance(learner := load(model), WarpLearner):
        raise ValueError(f"{model} is not a warp model; `liefit learn` makes one from images")
    if learner.model_.aligner:  # each at its own size
        items: Any = images
        columns = read_metadata(labels, open_pictures(images).names)
    else:
        data = read_dataset(images, like=learner, metadata=labels)
        items, columns = data.images, data.metadata or {}
    if not (title := label_of(columns, column, labels)):
        raise ValueError(f"give --column one of {list(columns)}")
    steered = learner.steer(items, columns[title], name or title)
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
    **how: Any,
) -> None:
    from liefit.io.files import holds_image_files
    from liefit.io.outputs import Outputs
    from liefit.learn.editing.edit import WarpEdit, edit_for, open_model
    from liefit.learn.editing.files import edit_source
    from liefit.learn.editing.normalising import normalize_files

    change = edit_for(open_model(model), **how)
    everything = not (change.chosen or undo)
    unstable = change.fitted.provenance.get("unstable", ())
    if named := [change.names[k] for k in unstable if everything or k in change.chosen]:
        verb = "is" if len(named) == 1 else "are"
        click.echo(f"Warning: {'; '.join(named)} {verb} unstable: see stability.csv.", err=True)
    if everything and (shades := [k for k in ("light", "colour") if k in change.fitted.kinds]):
        click.echo(
            f"This changes the {' and '.join(shades)} too; --only motion leaves it as it is.",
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
