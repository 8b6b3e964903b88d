"""A job's log, or a step's."""

import logging
import warnings
from pathlib import Path

from liefit.io.storage import PathLike

log = logging.getLogger("liefit")


def log_to(path: PathLike) -> list[str]:
    """From now on, with Python's warnings. The list gathers every warning's text."""
    warned: list[str] = []

    def noted(entry: logging.LogRecord) -> bool:
        if entry.levelno == logging.WARNING:
            warned.append(entry.getMessage())
            entry.msg = f"WARNING: {entry.msg}"
        return True

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    log.handlers = [logging.FileHandler(path, "w", "utf-8", errors="backslashreplace")]
    log.handlers[0].addFilter(noted)
    log.propagate = False
    log.setLevel(logging.INFO)
    warnings.showwarning = lambda message, *_, **__: log.warning("%s", message)
    return warned
