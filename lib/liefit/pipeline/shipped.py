"""The workflow's own files, in a checkout or in an installed package."""

from pathlib import Path
from typing import Any

import yaml


def root() -> Path:
    """The folder of the Snakefile."""
    installed = Path(__file__).parents[2] / "liefit_workflow"
    return installed if installed.exists() else Path(__file__).parents[3]


def profile(name: str, resources: dict[str, Any]) -> dict[str, Any]:
    """A profile's settings, with further resources by rule."""
    settings = yaml.safe_load((root() / "workflow/profiles" / name / "config.yaml").read_bytes())
    for rule, further in resources.items():
        settings["set-resources"][rule] = settings["set-resources"].get(rule, {}) | further
    return settings
