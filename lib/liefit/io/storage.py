"""Arrays and a JSON header, to and from one `.npz` file."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from liefit.io.temporary import explaining, temporary_path

FORMAT = 4  # the newest that can be read; a file states the oldest that can hold it
PathLike: TypeAlias = str | os.PathLike[str]
Arrays: TypeAlias = dict[str, np.ndarray]
Header: TypeAlias = dict[str, Any]


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Give a temporary name that becomes `path` on success, so that no file is left half made."""
    final = Path(path).expanduser()
    with explaining(final), temporary_path(final.parent, final.suffix) as partial:
        yield partial
        partial.replace(final)


@contextmanager
def atomic_folder(path: PathLike) -> Iterator[Path]:
    """Give a temporary folder that becomes `path`, which does not exist yet, on success."""
    final = Path(path).expanduser()
    with temporary_path(final.parent) as partial:
        partial.mkdir()
        yield partial
        partial.rename(final)


def write(
    path: PathLike, arrays: Mapping[str, Any], header: Header | None = None, compress: bool = False
) -> None:
    header = {"format": 1, **(header or {}), "arrays": list(arrays)}
    text = json.dumps(header, default=lambda value: value.tolist())
    with atomic(path) as partial, partial.open("wb") as file:
        save = np.savez_compressed if compress else np.savez
        save(file, allow_pickle=False, header=np.array(text), **arrays)


def write_text(path: PathLike, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, "utf-8", "backslashreplace")


def write_array(path: PathLike, array: np.ndarray) -> None:
    """Write a plain .npy file, which can be memory-mapped."""
    with atomic(path) as partial:
        np.save(partial, array)


def read(path: PathLike) -> tuple[Arrays, Header]:
    with Path(path).expanduser().open("rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header = json.loads(str(arrays.pop("header")))
            if set(header.pop("arrays", arrays)) != set(arrays):
                raise KeyError("an array is missing")
            newer = header["format"] > FORMAT
        except MemoryError as error:
            raise ValueError(f"{path} is damaged, or too large for the memory") from error
        except Exception as error:  # a changed byte makes zipfile and NumPy raise almost any type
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
    """Return the arrays that `prefixed` named, under their first names."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}
