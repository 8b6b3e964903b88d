"""The verb `figures`, and the options of every verb that can run the workflow."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from liefit_workflow import shipped
from liefit_workflow.arguments import nested
from liefit_workflow.running import run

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
@click.argument("names", nargs=-1)
@click.option(
    "--as", "variant", metavar="NAME", help="Keep what --set changes beside the baseline."
)
@click.option("--configfile", "files", multiple=True, type=EXISTING, help="Further settings.")
@workflow_options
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
    targets = list(names)
    if variant:
        varied = [c for c in changes if c.startswith(("datasets.", "fits.", "figures."))]
        if not varied:
            raise click.BadParameter(
                "it needs a --set of datasets, fits or figures", param_hint="--as"
            )
        changes = tuple(f"variants.{variant}.{c}" if c in varied else c for c in changes)
        targets = [f"{name}-{variant}" for name in names] or ["variants"]
    arguments = [*targets, *(["--configfile", *files] if files else [])]
    arguments += ["--config", *map(nested, changes)] if changes else []
    results = Path(shipped.settings(files, map(nested, changes))["results_dir"]).expanduser()
    if plan := run(arguments, results / "logs" / "run.log", cores, profile, dry_run):
        click.echo(of_figures(results, plan["left_out"]))


def of_figures(results: Path, left_out: Sequence[str]) -> str:
    tables = sorted((results / "tables").glob("*.csv"))
    stand_ins = [path.stem for path in tables if "STAND-IN" in path.read_text("utf-8")]
    lines = [f"The figures are in {results / 'figures'}, and their tables in {results / 'tables'}."]
    if stand_ins:
        lines += [f"Made from STAND-IN data: {', '.join(stand_ins)}."]
        lines += ["For the real data, run the target `download` with a network, then run again."]
    return "\n".join(lines + [f"Left out: {what}." for what in left_out])
