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
        click.option("--out", required=True, type=FOLDER, help="A folder."),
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
    help="A name or a number, and how far. It repeats.",
)
@click.option(
    "--look/--no-look",
    default=None,
    help="With the appearance that goes with each, such as teeth.  [default: steered ones only]",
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
    "--only", multiple=True, metavar="NAME", help="The transformation to undo. More may follow."
)
@click.argument("more", nargs=-1, metavar="")
def normalize(only: tuple[str, ...], more: tuple[str, ...], **files: Any) -> None:
    """Bring IMAGES (a file, a folder or a zip) to the average of each transformation of MODEL.

    Each keeps its name, size, bit depth, format, transparency and colour profile.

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
@click.option("--column", help="Of numbers, or of two classes.  [default: the labels]")
@click.option("--name", help="Of the new transformation.  [default: the column's]")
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
    from liefit.data.collection import Collection
    from liefit.data.metadata import label_of, read_metadata
    from liefit.data.outputs import Outputs

    outputs = Outputs(out.parent, [model, images, labels], overwrite)
    outputs.check([out.name])
    if not isinstance(learner := load(model), WarpLearner):
        raise ValueError(f"{model} is not a warp model; `liefit learn` makes one from images")
    if learner.model_.aligner:  # each at its own size
        items: Any = images
        columns = read_metadata(labels, Collection.of(images).names)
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
    model: Path, images: Path, out: Path, skip_unreadable: bool, overwrite: bool, **how: Any
) -> None:
    from liefit.data.outputs import Outputs
    from liefit.editing.edit import Edit, open_model
    from liefit.editing.files import edit_source

    change = Edit(open_model(model), **how)
    for k in set(change.chosen) & set(change.fitted.provenance.get("unstable", ())):
        click.echo(f"Warning: {change.names[k]} is unstable: see stability.csv.", err=True)
    count = edit_source(change, images, Outputs(out, [model, images], overwrite), skip_unreadable)
    click.echo(f"Wrote {count} to {out}.")
