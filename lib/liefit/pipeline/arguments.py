"""Snakemake's command line, where it would alter or drop what the user gave."""

import json
import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from contextlib import chdir
from pathlib import Path
from typing import Any

import yaml

# Snakemake and YAML take 007 and 2024_01_05 for numbers.
TEXT_KEYS = (
    "images", "name", "out", "metadata", "pairs", "apply_to", "model", "results_dir", "data_dir",
    "label_column", "group", "colour_by",
)  # fmt: skip


def nested(entry: str) -> str:
    """a.b.c=value, as the `--config` entry that Snakemake takes for it."""
    path, equals, text = entry.partition("=")
    first, *rest = path.split(".")
    if not equals:
        raise ValueError(f"{entry!r} should be KEY=VALUE, as in fits.digits.penalty=0.5")
    if not rest:
        return entry
    try:
        value = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        value = text
    for key in reversed(rest):
        value = {key: value}
    return f"{first}={json.dumps(value, ensure_ascii=False)}"


def dotted_entries(arguments: list[str]) -> list[int]:
    """The places of the `--config` entries whose keys have dots."""
    places = []
    flag = ""
    for place, argument in enumerate(arguments):
        flag = argument if argument.startswith("-") else flag
        if flag in ("--config", "-C") and "=" in argument and "." in argument.partition("=")[0]:
            places.append(place)
    return places


def refuse_dotted_keys() -> None:
    """For the default profile, which is read before Snakemake fails on them with a traceback."""
    for entry in (sys.argv[place] for place in dotted_entries(sys.argv)):
        sys.exit(
            f"Snakemake takes no dots in a key. Write --config '{nested(entry)}', "
            f"or run `liefit figures --set {entry}`."
        )


def restore_text(config: dict[str, Any], files: Iterable[Path], entries: Iterable[str]) -> None:
    """Give each name and path back its spelling, from the config files and `--config` entries."""
    spelled: dict[str, Any] = {}
    for file in files:
        spelled |= yaml.load(Path(file).read_bytes(), yaml.BaseLoader) or {}
    spelled |= dict(entry.split("=", 1) for entry in entries)
    for key in TEXT_KEYS:
        if (not isinstance(config.get(key), str | None) and isinstance(spelled.get(key), str)) or (
            f"{key}={spelled.get(key)}" in entries and spelled[key][:1] not in "'\""
        ):
            config[key] = spelled[key]


def restore_profile(workflow: Any) -> None:
    """`--config` and `--set-resources` replace a profile's own whole. Add back what they omit."""
    from snakemake.cli import get_argument_parser, parse_config
    from snakemake.resources import Resources
    from snakemake.utils import update_config

    finder = ArgumentParser(add_help=False, allow_abbrev=False)
    finder.add_argument("--profile", action="append")
    names = finder.parse_known_args()[0].profile or [os.environ.get("SNAKEMAKE_PROFILE") or "none"]
    if names == ["none"] or workflow.remote_exec:
        return
    with chdir(workflow.workdir_init):
        own = get_argument_parser(names).parse_args([])
    given = list(workflow.config_settings.config_args or ())
    keys = {entry.partition("=")[0] for entry in given}
    dropped = [entry for entry in own.config or () if entry.partition("=")[0] not in keys]
    update_config(workflow.config, parse_config(dropped))
    workflow.config_settings.config_args = dropped + given  # which a cluster's jobs are handed
    resources = workflow.resource_settings._parsed_overwrite_resources
    for rule, wanted in own.set_resources.items():
        resources[rule] = Resources(dict(wanted) | dict(resources.get(rule, {})))
