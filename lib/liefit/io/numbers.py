"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from unicodedata import normalize

import numpy as np

NO_ENTRY = ("", "na", "n/a", "#n/a", "nan")
NO_NUMBER = re.compile(r"|na|n/a|nan|-?inf|null|none|[-–—?]|#[a-z/0]+[!?]?", re.IGNORECASE)
WITH_POINT = re.compile(r"[-+]?(?=\.?\d)(\d*|[1-9]\d{0,2}(,\d\d\d?)*,\d{3})(\.\d*)?([eE][-+]?\d+)?")
WITH_COMMA = re.compile(r"[-+]?(?=,?\d)(\d*|[1-9]\d{0,2}(\.\d\d\d?)*\.\d{3})(,\d*)?([eE][-+]?\d+)?")
LARGE = re.compile(r"[-+]?[1-9](\d\d|\d*[.,]\d{3}[.,])")  # 100 or more


def is_number(cell: str) -> bool:
    return bool(_decimal_mark(_tidied(cell)))


def parsed(cells: Sequence[str], nearby: Collection[str] = ()) -> tuple[np.ndarray, list[str]]:
    """Return a column as numbers, with NaN where it has none, and the cells that hold words.

    Each number shows its own decimal mark, except for one like 1,250. That follows the rest of its
    column, or else the marks that the `nearby` columns show.
    """
    with suppress(ValueError):
        return _plain_numbers(cells, nearby), []
    texts = [_tidied(cell) for cell in cells]
    marks = [_decimal_mark(text) for text in texts]
    shown = set(marks) & {".", ","} or set(nearby)
    certain = (text for text, mark in zip(texts, marks, strict=True) if mark in (".", ",", "any"))
    has_large = any(map(LARGE.match, certain))
    numbers = np.full(len(texts), np.nan)
    words = []
    for index, (text, mark) in enumerate(zip(texts, marks, strict=True)):
        if mark == "either":
            mark = _settled_mark(text, shown, has_large)
        if mark:
            thousands = "." if mark == "," else ","
            numbers[index] = float(text.replace(thousands, "").replace(",", "."))
        elif not NO_NUMBER.fullmatch(text):
            words.append(cells[index].strip())
    return numbers, words


def marks_shown(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks that these cells use beyond doubt."""
    return {_decimal_mark(_tidied(cell)) for cell in cells} & {".", ","}


def _plain_numbers(cells: Sequence[str], nearby: Collection[str]) -> np.ndarray:
    """Convert a column quickly, if it has no mark but the one that its whole table uses."""
    text = "".join(cells)
    if "_" in text or ("." in text and "," in nearby):  # Python would read the name 1_2 as 12
        raise ValueError("the column is not plain")
    if set(nearby) == {","}:
        cells = [cell.replace(",", ".") for cell in cells]
    return np.array(cells, float)


def _tidied(cell: str) -> str:
    """Drop the spaces and apostrophes between thousands, and write (2) and 2- as -2."""
    text = normalize("NFKC", cell).strip().replace("−", "-")
    text = re.sub(r"(?<=\d)[ '’](?=\d{3})", "", text)
    return re.sub(r"^\((\d.*)\)$|^(\d.*)-$", r"-\1\2", text)


def _decimal_mark(text: str) -> str:
    """Return "." or ","; "either" for 1,250; "any" for a whole number; and "" for a word."""
    point, comma = WITH_POINT.fullmatch(text), WITH_COMMA.fullmatch(text)
    if point and comma:
        return "either" if "." in text or "," in text else "any"
    if point:
        return "."
    return "," if comma else ""


def _settled_mark(text: str, shown: set[str], has_large: bool) -> str:
    """Decide the decimal mark of a number like 1,250, from the marks that its neighbours show."""
    own, other = (".", ",") if "." in text else (",", ".")
    if shown == {own} or (not shown and own == "."):
        return own
    if own not in shown and has_large:
        return other
    cause = "its neighbours have both points and commas" if shown else "no other number tells"
    raise ValueError(
        f"in {text!r} the mark may be decimal or part thousands, and {cause}; write all the "
        "numbers with a decimal point, and with nothing between thousands"
    )
