"""What several verbs take."""

import os
from pathlib import Path
from typing import Any

import click


class UserPath(click.Path):
    """With `~` expanded, which a shell leaves alone after an equals sign."""

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        expanded = os.path.expanduser(value)
        if (
            expanded.startswith("~")
            and os.sep in expanded
            and not os.path.exists(Path(expanded).parts[0])
        ):
            self.fail(
                f"there is no user {Path(expanded).parts[0][1:]!r}, as in {value!r}", param, ctx
            )
        return super().convert(expanded, param, ctx)


EXISTING = UserPath(exists=True, path_type=Path)
FOLDER = UserPath(file_okay=False, path_type=Path)
FILE = UserPath(dir_okay=False, path_type=Path)
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace files that liefit did not write. Inputs never are."
)
skip_option = click.option("--skip-unreadable", is_flag=True, help="Leave damaged images out.")
crop_option = click.option(
    "--crop", nargs=4, type=float, metavar="L T R B", help="The part that matters, in shares."
)


def run_options(command: Any) -> Any:
    """Add the options of the verbs that run cached jobs."""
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
