"""A solver's progress on disk, so that a killed fit goes on where it was."""

import logging
import time
from pathlib import Path
from typing import Any

from liefit.backend import Array, to_numpy
from liefit.data import storage

INTERVAL_S = 60.0
log = logging.getLogger("liefit")


class Checkpoint:
    """`key` names the data and settings: progress under any other key is ignored."""

    def __init__(self, path: storage.PathLike | None = None, key: str = "") -> None:
        self._path = Path(path) if path else None
        self._key = key
        self._saved_at = time.monotonic()
        self._arrays: storage.Arrays = {}
        self._header: storage.Header = {}
        if self._path and self._path.exists():
            arrays, header = storage.read(self._path)
            if "checkpoint" not in header:
                raise ValueError(f"{path} exists and is not a checkpoint; choose another path")
            if header["checkpoint"] == key:
                log.info("Resuming from %s", path)
                self._arrays = arrays
                self._header = header

    def resume(self, stage: str) -> dict[str, Any]:
        """What `save` last kept of `stage`, or nothing."""
        return storage.section(stage, self._arrays) | self._header.get(stage, {})

    def save(self, stage: str, arrays: dict[str, Array], **values: Any) -> None:
        """Writes at most once a minute. Only the latest stage is kept."""
        if self._path and time.monotonic() - self._saved_at >= INTERVAL_S:
            kept = storage.prefixed(stage, {name: to_numpy(a) for name, a in arrays.items()})
            storage.write(self._path, kept, {"checkpoint": self._key, stage: values})
            self._saved_at = time.monotonic()

    def discard(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
