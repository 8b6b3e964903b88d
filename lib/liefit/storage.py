"""Arrays and a JSON header, to and from one `.npz` file."""

import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

FORMAT = 1
PathLike: TypeAlias = str | os.PathLike[str]
Arrays: TypeAlias = dict[str, np.ndarray]
Header: TypeAlias = dict[str, Any]


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """A temporary name that becomes `path` on success, so that a kill leaves no partial file."""
    final = Path(path)
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(f".partial-{uuid.uuid4().hex[:8]}{final.suffix}")
    try:
        yield partial
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)


def write(path: PathLike, arrays: Mapping[str, Any], header: Header | None = None) -> None:
    text = json.dumps({"format": FORMAT, **(header or {})}, default=lambda value: value.tolist())
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, header=np.array(text), **arrays)


def read(path: PathLike) -> tuple[Arrays, Header]:
    with open(path, "rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header = json.loads(str(arrays.pop("header")))
            newer = header["format"] > FORMAT
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise ValueError(f"{path} is damaged or is not a liefit file") from error
    if newer:
        raise ValueError(
            f"{path} has format {header['format']}, which is newer than this release reads "
            f"({FORMAT}); upgrade liefit"
        )
    return arrays, header


def prefixed(prefix: str, arrays: Mapping[str, Any]) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}
