"""What the workflow adds to the command. It does so by entry points, so nothing here imports it."""

from importlib.metadata import EntryPoint, entry_points
from typing import Any


def added_verbs() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="liefit.verbs")}


def workflow() -> Any:
    """Return the module through which the workflow is run, or None if it is not installed."""
    points = entry_points(group="liefit.plugins", name="workflow")
    return points["workflow"].load() if points else None
