"""What is written for people: tables that a spreadsheet can open, and the causes of failures."""

import re
from typing import TYPE_CHECKING, Any

from liefit.backend import GPU_FULL
from liefit.io.storage import PathLike, atomic

if TYPE_CHECKING:
    import pandas as pd

FORMULA_STARTS = tuple("=+-@\t\r")


def write_table(
    table: "pd.DataFrame",
    path: PathLike,
    float_format: str | None = "%.6g",
    titled: bool = True,
    sep: str = ",",
) -> None:
    with atomic(path) as partial:
        safe = table.map(as_cell).rename(columns=as_cell)
        safe.to_csv(partial, sep=sep, index=False, header=titled, float_format=float_format)


def cause_of(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror + (f": {error.filename}" if error.filename else "")
    if isinstance(error, MemoryError):
        on_gpu = type(error).__module__.startswith("cupy") or str(error) == GPU_FULL
        return GPU_FULL if on_gpu else "there is not enough memory; use fewer or smaller images"
    expected = isinstance(error, ValueError | OSError)
    return str(error) if expected else f"{type(error).__name__}: {error}"


def as_cell(cell: Any) -> Any:
    """Put a quote before any text that a spreadsheet would run as a formula."""
    risky = isinstance(cell, str) and cell.startswith(FORMULA_STARTS)
    return f"'{cell}" if risky and not re.fullmatch(r"[-+][\d.,]+(e[-+]?\d+)?", cell) else cell
