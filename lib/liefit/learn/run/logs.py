"""The log file of a run, or of one job of the workflow."""

import logging
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

log = logging.getLogger("liefit")


class LogFile(logging.FileHandler):
    """A file that also keeps the text of each warning, for the summary at the end."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        super().__init__(path, "w", "utf-8", errors="backslashreplace")
        self.warnings: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING:
            self.warnings.append(record.getMessage().removeprefix("WARNING: "))
            record.msg = "WARNING: " + str(record.msg).removeprefix("WARNING: ")
        super().emit(record)


@contextmanager
def logged_to(path: Path) -> Iterator[list[str]]:
    """Send liefit's log and Python's warnings to a file. The list gathers the warnings."""
    handler = LogFile(path)
    earlier = (log.level, log.propagate, warnings.showwarning)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    warnings.showwarning = lambda message, *_, **__: log.warning("%s", message)
    try:
        yield handler.warnings
    except Exception:
        handler.handle(logging.makeLogRecord({"msg": traceback.format_exc()}))
        raise
    finally:
        level, log.propagate, warnings.showwarning = earlier
        log.setLevel(level)
        log.removeHandler(handler)
        handler.close()
