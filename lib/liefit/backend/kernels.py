"""Loops compiled for the CPU."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(fastmath: bool | set[str] = True) -> Callable[[Callable[..., Any]], Any]:
    """A decorator. The code is kept on disk, unless there is nowhere to write it."""

    def decorate(function: Callable[..., Any]) -> Any:
        options: dict[str, Any] = {"nogil": True, "fastmath": fastmath, "error_model": "numpy"}
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # a read-only install, and a read-only home
            return numba.njit(**options)(function)

    return decorate
