"""Settings given as text, KEY=VALUE, as `--set` and Snakemake's `--config` take them."""

import json
from collections.abc import Iterable
from typing import Any

import yaml

# These are never parsed, since YAML takes 007 and 2024_01_05 for numbers.
PATH_KEYS = ("images", "out", "metadata", "pairs", "apply_to", "model", "results_dir", "data_dir")
TEXT_KEYS = (*PATH_KEYS, "name", "label_column", "group", "colour_by")


def without_dots(change: str) -> str:
    """Rewrite a.b=value as a={"b": value}."""
    path, equals, text = change.partition("=")
    if not equals:
        raise ValueError(f"{change!r} should be KEY=VALUE, as in fits.digits.penalty=0.5")
    first, *inner_keys = path.split(".")
    if not inner_keys:
        return change
    value = _parsed(text)
    for key in reversed(inner_keys):
        value = {key: value}
    return f"{first}={json.dumps(value, ensure_ascii=False)}"


def changed(settings: dict[str, Any], changes: Iterable[str]) -> dict[str, Any]:
    """Return the settings with changes whose keys have no dots. The values stay text."""
    settings = dict(settings)
    for change in changes:
        key, _, text = change.partition("=")
        value = text if key in TEXT_KEYS else _parsed(text)
        if isinstance(value, dict) and isinstance(settings.get(key), dict):
            settings[key] = settings[key] | value
        else:
            settings[key] = None if value in ("", None) else value
    return with_nulls(settings)


def with_nulls(value: Any) -> Any:
    """Replace each spelling of null, at any depth, by None."""
    if isinstance(value, dict):
        return {key: with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_nulls(item) for item in value]
    return None if value in ("null", "None", "~") else value


def _parsed(text: str) -> Any:
    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        return text
