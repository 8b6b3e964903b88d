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


def _file_option(*names: str, key: str | None = None, **settings: Any) -> Any:
    """Return an option whose value, if it is given, goes into the keyword `file_options`."""

    def collect(ctx: click.Context, param: click.Parameter, value: Any) -> None:
        options = ctx.params.setdefault("file_options", {})
        if value is not None:
            options[key or param.name] = value

    return click.option(*names, expose_value=False, callback=collect, default=None, **settings)


def format_options(command: Any) -> Any:
    """Add the flags that settle what a landmark file leaves open, as the dict `file_options`."""
    options = [
        _file_option(
            "--y-up/--y-down", help="Whether a table's y counts from the bottom.  [default: down]"
        ),
        _file_option(
            "--origin",
            type=click.Choice(["centre", "corner"]),
            help="Where in the first pixel (0, 0) lies.  [default: by the format]",
        ),
        _file_option(
            "--pixels",
            type=click.Choice(["upright", "stored"]),
            help="Whether a photograph with an EXIF turn was annotated after that turn, or before.",
        ),
        _file_option(
            "--units",
            type=click.Choice(["pixels", "shares", "stated"]),
            help="Shares run from 0 to 1. Stated is by the file's own picture sizes, or a TIFF's "
            "calibration.",
        ),
        _file_option(
            "--pixels-per-unit",
            key="units",
            type=click.FloatRange(0, 1e9, min_open=True),
            metavar="N",
            help="For coordinates in millimetres or another unit.",
        ),
        _file_option("--name-column", metavar="TITLE", help="The column that names the pictures."),
        _file_option("--point-column", metavar="TITLE", help="The column that names the points."),
        _file_option("--category", metavar="NAME", help="COCO's, or DeepLabCut's individual."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


out_format_option = _file_option(
    "--out-format",
    type=click.Choice(["long", "wide", "deeplabcut", "imagej", "tps", "coco", "labelme"]),
    help="[default: by the suffix of --out, and then as the points came]",
)
