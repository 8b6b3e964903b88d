"""The workflow's own files, in a checkout or in an installed package."""

import re
from pathlib import Path
from typing import Any

import yaml


def root() -> Path:
    """Return the folder of the Snakefile."""
    package = Path(__file__).parent
    return package if (package / "Snakefile").exists() else package.parents[1]


def settings(*further_files: str) -> dict[str, Any]:
    """Return the settings of config.yaml, as text, with those of further files laid over them."""
    values: dict[str, Any] = {}
    for file in (root() / "config.yaml", *map(Path, further_files)):
        try:
            values |= yaml.load(file.read_bytes(), yaml.BaseLoader) or {}
        except (yaml.YAMLError, TypeError, ValueError) as error:
            raise ValueError(f"{file} is not a YAML file of settings: {error}") from error
    return values


def rule_names() -> list[str]:
    files = [root() / "Snakefile", *root().glob("workflow/rules/*.smk")]
    return re.findall(r"rule (\w+):", "".join(file.read_text("utf-8") for file in files))


def profile_path(name: str) -> str:
    """A profile that the package ships may go by its name alone."""
    ours = root() / "workflow/profiles" / name
    return str(ours) if ours.is_dir() and not Path(name).exists() else name


def profile(name: str, resources: dict[str, Any]) -> dict[str, Any]:
    """Return a profile's settings, with further resources by rule."""
    values = yaml.safe_load((root() / "workflow/profiles" / name / "config.yaml").read_bytes())
    for rule, further in resources.items():
        values["set-resources"][rule] = values["set-resources"].get(rule, {}) | further
    return values
