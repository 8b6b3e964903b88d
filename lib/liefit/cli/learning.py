"""The verbs that run the workflow."""

import json
from pathlib import Path
from typing import Any

import click
import yaml

from liefit.cli.running import run
from liefit.data.files import folder_name
from liefit.pipeline import shipped, summary
from liefit.pipeline.arguments import nested
from liefit.pipeline.own import check_folder

EXISTING = click.Path(exists=True, resolve_path=True)


def workflow_options(command: Any) -> Any:
    for option in (
        click.option("--dry-run", "-n", is_flag=True, help="Say what would run, and why."),
        click.option("--profile", help="A Snakemake profile; slurm and slurm-gpu are built in."),
        click.option("--cores", type=click.IntRange(1), help="[default: all]"),
        click.option(
            "--set",
            "changes",
            multiple=True,
            metavar="KEY=VALUE",
            help="Any key of config.yaml, with dots for nested ones.",
        ),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("photos", type=EXISTING)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="[default: results/custom/NAME]"
)
@click.option(
    "-k", "count", type=click.IntRange(1), help="How many transformations.  [default: 12]"
)
@click.option(
    "--crop", nargs=4, type=float, metavar="L T R B", help="Where to learn, in shares of the image."
)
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
@workflow_options
def learn(
    photos: str, out: Path | None, count: int | None, names: tuple[str, ...], dry_run: bool,
    changes: tuple[str, ...], cores: int | None, profile: str | None, **settings: Any,
) -> None:  # fmt: skip
    """Learn the transformations of PHOTOS: a folder, a zip, or a .npy, .npz, IDX or CSV file.

    It leaves model.npz and explorer.html in the results' folder. A second run repeats only what
    has changed, and one that was stopped goes on where it was.

    \b
    Example:
      liefit learn faces --crop 0.2 0.3 0.8 0.9 --out found
    """
    out = (out or Path("results", "custom", folder_name(photos))).expanduser()
    check_folder(out, Path(photos))
    if any("=" not in name for name in names):
        raise click.BadParameter("write it as 3=smile", param_hint="--name")
    settings |= {
        "images": photos,
        "out": ".",
        "estimator": "auto",
        "fit": count and {"n_transformations": count},
        "names": dict(name.split("=", 1) for name in names),
    }
    entries = [
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in settings.items()
        if value
    ]
    out.mkdir(parents=True, exist_ok=True)
    # From within the folder, whose name may hold what Snakemake would take for a wildcard.
    arguments = [
        "--directory",
        str(out),
        "--config",
        *entries,
        *(nested(_anchored(c)) for c in changes),
    ]
    if plan := run(arguments, out / "logs" / "run.log", cores, profile, dry_run):
        click.echo(summary.of_own_data(out, [out / name for name in plan["made"]]))


@click.command()
@click.argument("names", nargs=-1)
@click.option(
    "--as", "variant", metavar="NAME", help="Keep what --set changes beside the baseline."
)
@click.option("--configfile", "files", multiple=True, type=EXISTING, help="Further settings.")
@workflow_options
def figures(
    names: tuple[str, ...], variant: str | None, files: tuple[str, ...], changes: tuple[str, ...],
    cores: int | None, profile: str | None, dry_run: bool,
) -> None:  # fmt: skip
    """Draw every figure, or those in NAMES, into results/figures.

    \b
    Examples:
      liefit figures figure5 --set figures.figure5.strength=2
      liefit figures figure2 --set fits.digits.penalty=0.5 --as low
      liefit figures sweep_digits --set 'fits.digits.penalty=[0.5, 0.7, 0.9]'
    """
    targets = list(names)
    if variant:
        varied = [
            change for change in changes if change.startswith(("datasets.", "fits.", "figures."))
        ]
        if not varied:
            raise click.BadParameter(
                "it needs a --set of datasets, fits or figures", param_hint="--as"
            )
        changes = tuple(f"variants.{variant}.{c}" if c in varied else c for c in changes)
        targets = [f"{name}-{variant}" for name in names] or ["variants"]
    arguments = [*targets, *(["--configfile", *files] if files else [])]
    arguments += ["--config", *map(nested, changes)] if changes else []
    results = _results_folder(files, changes)
    if plan := run(arguments, results / "logs" / "run.log", cores, profile, dry_run):
        click.echo(summary.of_figures(results, plan["left_out"]))


def _anchored(change: str) -> str:
    """With a path that holds from the results' folder too."""
    key, _, value = change.partition("=")
    paths = ("metadata", "pairs", "apply_to")
    return f"{key}={Path(value).expanduser().resolve()}" if key in paths and value else change


def _results_folder(files: tuple[str, ...], changes: tuple[str, ...]) -> Path:
    settings: dict[str, Any] = {}
    for file in (shipped.root() / "config.yaml", *map(Path, files)):
        try:
            settings |= yaml.load(file.read_bytes(), yaml.BaseLoader) or {}
        except (yaml.YAMLError, TypeError) as error:
            raise ValueError(f"{file} is not a YAML file of settings: {error}") from error
    settings |= dict(change.split("=", 1) for change in changes)
    return Path(settings["results_dir"]).expanduser()
