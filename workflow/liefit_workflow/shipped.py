"""The workflow's own files, in a checkout or in an installed package."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from liefit_workflow.arguments import TEXT_KEYS, as_yaml
from liefit_workflow.expansion import spelled_null


def root() -> Path:
    """The folder of the Snakefile."""
    package = Path(__file__).parent
    return package if (package / "Snakefile").exists() else package.parents[1]


def settings(files: Iterable[str], entries: Iterable[str]) -> dict[str, Any]:
    """As text: config.yaml's, under those of further files and of `--config` entries."""
    found: dict[str, Any] = {}
    for file in (root() / "config.yaml", *map(Path, files)):
        try:
            found |= yaml.load(file.read_bytes(), yaml.BaseLoader) or {}
        except (yaml.YAMLError, TypeError) as error:
            raise ValueError(f"{file} is not a YAML file of settings: {error}") from error
    for key, _, text in (entry.partition("=") for entry in entries):
        value = text if key in TEXT_KEYS else as_yaml(text)
        merges = isinstance(value, dict) and isinstance(found.get(key), dict)
        found[key] = found[key] | value if merges else value or None
    return spelled_null(found)


def profile(name: str, resources: dict[str, Any]) -> dict[str, Any]:
    """A profile's settings, with further resources by rule."""
    settings = yaml.safe_load((root() / "workflow/profiles" / name / "config.yaml").read_bytes())
    for rule, further in resources.items():
        settings["set-resources"][rule] = settings["set-resources"].get(rule, {}) | further
    return settings
