"""What the workflow adds to the command `liefit`, which finds this module by its entry points."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
from liefit.cli.options import run_options
from liefit.learn.run.changes import changed, without_dots

from liefit_workflow.arguments import dotted_entries
from liefit_workflow.shipped import root, rule_names, settings

if TYPE_CHECKING:
    from liefit.learn.run.options import Options

EXISTING = click.Path(exists=True, resolve_path=True)
HELP = f"""
Snakemake's flags and the workflow's targets go to Snakemake:
  liefit figure2 --cores 2
  liefit --cores 8 --config images=photos

The settings:        {root()}/config.yaml
The paper's own:     --configfile {root()}/workflow/paper.yaml
On a Slurm cluster:  --profile {root()}/workflow/profiles/slurm
"""


@click.command()
@click.argument("names", nargs=-1)
@click.option(
    "--as", "variant", metavar="NAME", help="Keep what --set changes beside the baseline."
)
@click.option("--configfile", "files", multiple=True, type=EXISTING, help="Further settings.")
@run_options
def figures(
    names: tuple[str, ...],
    variant: str | None,
    files: tuple[str, ...],
    changes: tuple[str, ...],
    cores: int | None,
    profile: str | None,
    dry_run: bool,
) -> None:
    """Draw every figure, or those in NAMES, into results/figures.

    \b
    Examples:
      liefit figures figure5 --set figures.figure5.strength=2
      liefit figures figure2 --set fits.digits.penalty=0.5 --as low
      liefit figures sweep_digits --set 'fits.digits.penalty=[0.5, 0.7, 0.9]'
    """
    from liefit_workflow.running import run

    arguments = list(names)
    if variant:
        changes = _as_variant(changes, variant)
        arguments = [f"{name}-{variant}" for name in names] or ["variants"]
    entries = [without_dots(change) for change in changes]
    if files:
        arguments += ["--configfile", *files]
    if entries:
        arguments += ["--config", *entries]
    results = Path(changed(settings(*files), entries)["results_dir"]).expanduser()
    overview = run(arguments, results / "logs/run.log", cores, profile, dry_run)
    if not dry_run:
        click.echo(describe_figures(results, overview["left_out"]))


def _as_variant(changes: tuple[str, ...], variant: str) -> tuple[str, ...]:
    varied = [change for change in changes if change.startswith(("datasets.", "fits.", "figures."))]
    if not varied:
        raise click.BadParameter("it needs a --set of datasets, fits or figures", param_hint="--as")
    return tuple(f"variants.{variant}.{each}" if each in varied else each for each in changes)


def learn_in_snakemake(
    options: "Options", entries: list[str], cores: int | None, profile: str | None, dry_run: bool
) -> None:
    """Run `liefit learn` as jobs, for a cluster or for the keys that only the workflow has."""
    from liefit.learn.run.claims import claim_results
    from liefit.learn.run.folder import Run
    from liefit.learn.run.summary import describe_results

    from liefit_workflow.running import run

    learning = Run(options)
    out = learning.home
    if not dry_run and not learning.source_note.exists():
        claim_results(learning)  # before the log is written there
    # It runs within the folder, whose name may hold what Snakemake would take for a wildcard.
    arguments = ["--directory", str(out), "--config", "out=.", *entries]
    overview = run(arguments, out / "logs/snakemake.log", cores, profile, dry_run)
    if not dry_run:
        click.echo(describe_results(out, overview["results"]))


def is_for_snakemake(arguments: list[str]) -> bool:
    """Tell Snakemake's flags and the workflow's targets from a mistyped verb."""
    first = arguments[0]
    if not first.isalpha() or first in rule_names() or first in settings()["figures"]:
        return True
    # A further config may have a figure of any name.
    return any(argument.startswith(("--config", "-C")) for argument in arguments)


def hand_to_snakemake(arguments: list[str]) -> None:
    from snakemake.cli import main

    for place in dotted_entries(arguments):
        arguments[place] = without_dots(arguments[place])
    sys.argv = ["snakemake", "--snakefile", str(root() / "Snakefile"), *arguments]
    main()


def describe_figures(results: Path, left_out: Sequence[str]) -> str:
    tables = sorted((results / "tables").glob("*.csv"))
    stand_ins = [path.stem for path in tables if "STAND-IN" in path.read_text("utf-8")]
    lines = [f"The figures are in {results / 'figures'}, and their tables in {results / 'tables'}."]
    if stand_ins:
        lines += [f"Made from STAND-IN data: {', '.join(stand_ins)}."]
        lines += ["For the real data, run the target `download` with a network, then run again."]
    return "\n".join(lines + [f"Left out: {what}." for what in left_out])
