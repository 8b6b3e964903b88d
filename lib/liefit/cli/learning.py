"""The verb `learn`."""

import json
import os
from pathlib import Path
from typing import Any

import click
from liefit_workflow import shipped
from liefit_workflow.arguments import nested
from liefit_workflow.command import EXISTING, workflow_options
from liefit_workflow.learning.summary import of_custom_data
from liefit_workflow.running import run
from threadpoolctl import threadpool_limits

from liefit.cli.options import FOLDER, overwrite_option
from liefit.io.files import folder_name


@click.command()
@click.argument("photos", type=EXISTING)
@click.option("--out", type=FOLDER, help="[default: results/custom/NAME]")
@click.option(
    "-k", "count", type=click.IntRange(1), help="How many transformations.  [default: 12]"
)
@click.option(
    "--crop", nargs=4, type=float, metavar="L T R B", help="Where to learn, in shares of the image."
)
@click.option("--align", is_flag=True, help="Align the images first; edits then find each pose.")
@click.option(
    "--metadata", type=EXISTING, metavar="CSV", help="What is known of each file. No fit sees it."
)
@click.option("--group", metavar="COLUMN", help="Of the metadata, by which halves are split.")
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
@overwrite_option
@workflow_options
def learn(
    photos: str, out: Path | None, count: int | None, names: tuple[str, ...], **settings: Any
) -> None:
    """Learn the transformations of PHOTOS: a folder, a zip, or a .npy, .npz, IDX or CSV file.

    It leaves model.npz and explorer.html in the results' folder. A second run repeats only what
    has changed, and one that was stopped goes on where it was. With --profile, or a --set that
    only the workflow knows, it runs through Snakemake.

    \b
    Example:
      liefit learn faces --crop 0.2 0.3 0.8 0.9 --out found
    """
    from liefit_workflow.learning import running
    from liefit_workflow.learning.claims import check_folder, claim_results
    from liefit_workflow.learning.options import Options
    from liefit_workflow.learning.run import Run

    changes, cores, profile, dry_run = map(settings.pop, ("changes", "cores", "profile", "dry_run"))
    out = out or Path("results", "custom", folder_name(photos))
    check_folder(out, Path(photos))
    if any("=" not in name for name in names):
        raise click.BadParameter("write it as 3=smile", param_hint="--name")
    settings |= {
        "images": photos,
        "estimator": "auto",
        "fit": count and {"n_transformations": count},
        "names": dict(name.split("=", 1) for name in names),
    }
    entries = [
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in settings.items()
        if value
    ]
    entries += [nested(_anchored(change)) for change in changes]
    given = shipped.settings((), [f"out={out}", *entries])
    options = Options.read({key: given[key] for key in Options.model_fields})
    if profile or {entry.partition("=")[0] for entry in entries} - set(Options.model_fields):
        out.mkdir(parents=True, exist_ok=True)
        if not dry_run and not (out / "source.txt").exists():
            claim_results(Run(options))
        # From within the folder, whose name may hold what Snakemake would take for a wildcard.
        arguments = ["--directory", str(out), "--config", "out=.", *entries]
        if plan := run(arguments, out / "logs" / "run.log", cores, profile, dry_run):
            click.echo(of_custom_data(out, [out / name for name in plan["made"]]))
        return
    with threadpool_limits(cores and min(cores, os.cpu_count() or 1)):
        click.echo(running.learn(Run(options), dry_run))


def _anchored(change: str) -> str:
    """With a path that holds from the results' folder too."""
    key, _, value = change.partition("=")
    paths = ("metadata", "pairs", "apply_to")
    return (
        f"{key}={Path(os.path.expanduser(value)).resolve()}" if key in paths and value else change
    )
