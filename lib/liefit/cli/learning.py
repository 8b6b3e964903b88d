"""The verb `learn`."""

import json
import os
from pathlib import Path
from typing import Any

import click

from liefit.cli import plugins
from liefit.cli.options import FOLDER, UserPath, overwrite_option, run_options

EXISTING = UserPath(exists=True, resolve_path=True)


@click.command()
@click.argument("photos", type=EXISTING)
@click.option("--out", type=FOLDER, help="[default: results/custom/NAME]")
@click.option(
    "-k", "count", type=click.IntRange(1), help="How many transformations.  [default: 12]"
)
@click.option(
    "--crop", nargs=4, type=float, metavar="L T R B", help="Where to learn, in shares of the image."
)
@click.option(
    "--align/--no-align", default=None, help="Align the images first.  [default: if they need it]"
)
@click.option(
    "--metadata", type=EXISTING, metavar="CSV", help="What is known of each file. No fit sees it."
)
@click.option("--group", metavar="COLUMN", help="A column of the metadata that halves keep whole.")
@click.option(
    "--pairs", type=EXISTING, metavar="CSV", help="Learn from its columns 'before' and 'after'."
)
@click.option(
    "--sequence", is_flag=True, help="Pair consecutive frames of each folder, GIF or TIFF."
)
@click.option(
    "--name", "names", multiple=True, metavar="K=NAME", help="Your own name for a transformation."
)
@click.option(
    "--show", multiple=True, metavar="K", help="Draw this transformation, by number or name."
)
@click.option("--example", "examples", multiple=True, metavar="FILE", help="Draw on this image.")
@click.option(
    "--named-columns", is_flag=True, help="Title coordinates by name; add pixels and degrees."
)
@click.option("--weights", type=EXISTING, metavar="FOLDER", help="The pretrained network's.")
@overwrite_option
@run_options
def learn(
    photos: str,
    out: Path | None,
    count: int | None,
    names: tuple[str, ...],
    changes: tuple[str, ...],
    cores: int | None,
    profile: str | None,
    dry_run: bool,
    **flags: Any,
) -> None:
    """Learn the transformations of PHOTOS: a folder, a zip, or a .npy, .npz, IDX or CSV file.

    It leaves model.npz and explorer.html in the results' folder. A second run repeats only what
    has changed, and one that was stopped goes on where it was. With --profile, or a --set that
    only the workflow knows, it runs through Snakemake.

    \b
    Example:
      liefit learn faces --crop 0.2 0.3 0.8 0.9 --out found
    """
    from threadpoolctl import threadpool_limits

    from liefit.io.files import folder_name
    from liefit.learn.run import running
    from liefit.learn.run.changes import changed, without_dots
    from liefit.learn.run.claims import check_folder
    from liefit.learn.run.options import Options

    out = out or Path("results", "custom", folder_name(photos))
    check_folder(out, Path(photos))
    if any("=" not in name for name in names):
        raise click.BadParameter("write it as 3=smile", param_hint="--name")
    flags |= {
        "images": photos,
        "estimator": "auto",
        "fit": count and {"n_transformations": count},
        "names": dict(name.split("=", 1) for name in names),
    }
    entries = [_as_entry(key, value) for key, value in flags.items() if value]
    if flags["align"] is False:
        entries.append("align=false")
    entries += [without_dots(_with_full_path(change)) for change in changes]
    workflow = plugins.workflow()
    settings = changed(workflow.settings() if workflow else {}, [f"out={out}", *entries])
    options = Options.read({key: settings[key] for key in settings if key in Options.model_fields})
    if profile or any(entry.partition("=")[0] not in Options.model_fields for entry in entries):
        if not workflow:
            raise click.UsageError("that needs the workflow; install liefit again")
        return workflow.learn_in_snakemake(options, entries, cores, profile, dry_run)
    with threadpool_limits(cores and min(cores, os.cpu_count() or 1)):
        click.echo(running.learn(options, dry_run))


def _as_entry(key: str, value: Any) -> str:
    return f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"


def _with_full_path(change: str) -> str:
    """Spell out a path that `--set` gives, since the workflow runs within the results' folder."""
    key, _, value = change.partition("=")
    if key in ("metadata", "pairs", "apply_to") and value:
        return f"{key}={Path(os.path.expanduser(value)).resolve()}"
    return change
