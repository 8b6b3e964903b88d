"""Arrays that took long to compute, kept in the user's own cache folder under a hash."""

import hashlib
import itertools
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from liefit.io import storage

MOST_BYTES = 4 * 2**30
WRITES_PER_TRIM = 100  # since a trim lists the whole folder
_writes = itertools.count()


def folder() -> Path:
    root = os.environ.get("LIEFIT_CACHE") or platformdirs.user_cache_path("liefit")
    return Path(root).expanduser() / "features"


def key_of(*parts: object) -> str:
    """Hash arrays by their content, and anything else by its text."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else str(part).encode())
    return digest.hexdigest()


def cached(key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """Return the array kept under `key`, or compute it. A cache that fails only costs time."""
    path = folder() / f"{key}.npy"
    with suppress(OSError, ValueError, EOFError):
        array = np.load(path)
        path.touch()
        return array
    array = compute()
    with suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)  # the pictures may be private
        storage.write_array(path, array)
    if next(_writes) % WRITES_PER_TRIM == 0:
        _trim()
    return array


def _trim() -> None:
    """Delete the arrays that were used longest ago, until the rest fit in `MOST_BYTES`."""
    with suppress(OSError):
        entries = [(path.stat(), path) for path in folder().glob("[0-9a-f]" * 64 + ".npy")]
        total = 0
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            total += status.st_size
            if total > MOST_BYTES:
                path.unlink()
