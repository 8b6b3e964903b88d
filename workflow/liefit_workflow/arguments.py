"""Snakemake's command line, where it would alter or drop what the user gave."""

import os
import subprocess
import sys
import threading
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from liefit.learn.run.changes import TEXT_KEYS, without_dots


def dotted_entries(arguments: list[str]) -> list[int]:
    """Return the places of the `--config` entries whose keys have dots."""
    places = []
    flag = ""
    for place, argument in enumerate(arguments):
        flag = argument if argument.startswith("-") else flag
        if flag in ("--config", "-C") and "=" in argument and "." in argument.partition("=")[0]:
            places.append(place)
    return places


def refuse_dotted_keys() -> None:
    """The default profile calls this, before Snakemake would fail on them with a traceback."""
    for entry in (sys.argv[place] for place in dotted_entries(sys.argv)):
        remedy = f"Write --config '{without_dots(entry)}', or run `liefit figures --set {entry}`."
        sys.exit(f"Snakemake takes no dots in a key. {remedy}")


def restore_text(config: dict[str, Any], files: Iterable[Path], entries: Iterable[str]) -> None:
    """Give each name and path back its spelling, from the config files and `--config` entries."""
    spelled: dict[str, Any] = {}
    for file in files:
        spelled |= yaml.load(Path(file).read_bytes(), yaml.BaseLoader) or {}
    spelled |= dict(entry.split("=", 1) for entry in entries)
    for key in TEXT_KEYS:
        text = spelled.get(key)
        was_converted = isinstance(text, str) and not isinstance(config.get(key), str | None)
        is_bare_entry = f"{key}={text}" in entries and str(text)[:1] not in "'\""
        if was_converted or is_bare_entry:
            config[key] = text


def keep_profile() -> None:
    """Make `--config` and `--set-resources` add to a profile's own, which they would replace.

    The default profile calls this. Snakemake has read its arguments by then, so if they omit any
    of the profile's entries, it is started again with those added.
    """
    from snakemake.cli import get_profile_dir
    from snakemake.profiles import ProfileConfigFileParser

    finder = ArgumentParser(add_help=False, allow_abbrev=False)
    finder.add_argument("--profile", action="append")
    finder.add_argument("--config", "-C", nargs="*")
    finder.add_argument("--set-resources", nargs="+")
    given = finder.parse_known_args()[0]
    kept: dict[str, Any] = {}
    for name in given.profile or [os.environ.get("SNAKEMAKE_PROFILE") or "none"]:
        if folder_and_file := get_profile_dir(name):
            with open(folder_and_file[1], encoding="utf-8") as file:
                kept |= ProfileConfigFileParser().parse(file)
    arguments = sys.argv[1:]
    for key, entries in {"config": given.config, "set-resources": given.set_resources}.items():
        if entries:
            named = {entry.partition("=")[0] for entry in entries}
            listed = [kept[key]] if isinstance(kept.get(key), str) else kept.get(key, [])
            if omitted := [entry for entry in listed if entry.partition("=")[0] not in named]:
                arguments += [f"--{key}", *omitted, *entries]  # the last use of a flag counts
    if arguments != sys.argv[1:]:
        sys.exit(subprocess.call([sys.executable, "-m", "snakemake", *arguments]))


def submits() -> bool:
    """Tell whether jobs may go to a cluster, whose own profile should then set their rate."""
    flags = {argument.partition("=")[0] for argument in sys.argv}
    return "SNAKEMAKE_PROFILE" in os.environ or bool(flags & {"--profile", "--executor", "-e"})


def cancel_timers() -> None:
    """Python would wait for the scheduler's last ones before it exits."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
