"""A solver's progress on disk, so that a killed fit goes on where it was."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from liefit.backend import Array, to_numpy
from liefit.io import storage

INTERVAL_S = 60.0
Result = tuple[dict[str, Array], dict[str, Any]]
log = logging.getLogger("liefit")


class Checkpoint:
    """Progress in a file. `key` names the data and settings, and other progress is ignored."""

    def __init__(self, path: storage.PathLike | None = None, key: str = "") -> None:
        self._path = Path(path).expanduser() if path else None
        self._key = key
        self._saved_at = time.monotonic()
        self._arrays: storage.Arrays = {}
        self._header: storage.Header = {}
        self._finished: dict[str, Result] = {}
        if self._path and self._path.exists():
            arrays, header = storage.read(self._path)
            if "checkpoint" not in header:
                raise ValueError(f"{path} exists and is not a checkpoint; choose another path")
            if header["checkpoint"] == key:
                log.info("Resuming from %s", path)
                self._arrays = arrays
                self._header = header

    def resume(self, stage: str) -> dict[str, Any]:
        """Return what `save` last kept of `stage`, or an empty dict."""
        return storage.section(stage, self._arrays) | self._header.get(stage, {})

    def save(self, stage: str, arrays: dict[str, Array], **values: Any) -> None:
        """Write the latest stage and the finished ones, at most once a minute."""
        if self._path and time.monotonic() - self._saved_at >= INTERVAL_S:
            kept: storage.Arrays = {}
            header: storage.Header = {"checkpoint": self._key}
            for name, (saved, noted) in (self._finished | {stage: (arrays, values)}).items():
                header[name] = noted
                kept |= storage.prefixed(name, {key: to_numpy(a) for key, a in saved.items()})
            storage.write(self._path, kept, header)
            self._saved_at = time.monotonic()

    def once(self, stage: str, work: Callable[[], Result]) -> Result:
        """Return the result of `work`, or the one that it gave before the fit was killed."""
        if stage in self._header:
            self._finished[stage] = (storage.section(stage, self._arrays), self._header[stage])
        else:
            arrays, values = self._finished[stage] = work()
            self._arrays = {}  # whatever else was saved, `work` has used
            self._header = {}
            self.save(stage, arrays, **values)
        return self._finished[stage]

    def discard(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
