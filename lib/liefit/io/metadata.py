"""What tables and file names say of the items: their metadata, their labels and their pairs."""

import logging
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path, PurePosixPath
from unicodedata import normalize

import numpy as np
import pandas as pd

from liefit.io import tables
from liefit.io.formats import SUFFIXES
from liefit.io.tables import INDEX_COLUMNS, NAME_COLUMNS, NUMBER, read_cells

FRAME = re.compile(r"#\d+$")
OTHER_MARK = {".": ",", ",": "."}
log = logging.getLogger("liefit")


@dataclass(frozen=True)
class Metadata:
    table: pd.DataFrame
    classes: list[str]  # this and the rest are titles of its columns
    label: str | None
    group: str | None
    colour_by: str | None


class Names:
    """Finds items as tables name them: by a path, a file's name, or that without its suffix."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.files = [FRAME.sub("", name) for name in names]
        self.whole: dict[str, list[int]] = defaultdict(list)
        self.stems: dict[str, list[int]] = defaultdict(list)
        for index, (name, file) in enumerate(zip(names, self.files, strict=True)):
            path = PurePosixPath(file)
            for spelling in {name, file, path.name}:
                self.whole[spelling].append(index)
            for spelling in {file.removesuffix(path.suffix), path.stem}:
                self.stems[spelling].append(index)

    def find(self, cell: str, by_stem: bool = True) -> list[int]:
        parts = normalize("NFC", cell).replace("\\", "/").split("/")
        for start in range(len(parts)):
            spelling = "/".join(parts[start:])
            found = self.whole.get(spelling) or (self.stems.get(spelling, []) if by_stem else [])
            # A name in full wins. After a path's folders are dropped, nothing less will do.
            exact = [index for index in found if spelling in (self.files[index], self.names[index])]
            if exact or (found and not start):
                return exact or found
        return []

    def one_file(self, cell: str, where: str) -> list[int]:
        found = self.find(cell)
        if len(files := sorted({self.files[index] for index in found})) > 1:
            raise ValueError(f"{where}: {cell!r} may be {files[0]} or {files[1]}; give its path")
        return found


def read_metadata(path: Path, names: list[str]) -> dict[str, list[str]]:
    """Each column but the key, as text in the order of `names`."""
    cells = read_cells(path)
    items = Names(names)
    key = _key_column(cells, items, path)
    if len(cells) > 1 and cells[key].iloc[1].lower() in NAME_COLUMNS:  # under a row of headings
        cells = cells.iloc[1:]
    top = cells[key].iloc[0]
    like_a_file = NUMBER.fullmatch(top) or PurePosixPath(top).suffix.lower() in SUFFIXES
    titled = not (items.find(top) or like_a_file)
    titles = cells.iloc[0] if titled else (cells.columns.to_series() + 1).map("column {}".format)
    kept = [c for c in cells if c != key and titles[c].lower() not in INDEX_COLUMNS]
    if not kept or titles[kept].duplicated().any():
        raise ValueError(
            f"{path} needs columns beside the file names, each with a title of its own"
        )
    rows: dict[int, list[str]] = {}
    cells = cells.iloc[int(titled) :]
    for line, cell, row in zip(
        cells.index, cells[key], cells[kept].to_numpy().tolist(), strict=True
    ):
        for index in items.one_file(cell, f"{path}, line {line}"):
            if rows.setdefault(index, row) != row:
                raise ValueError(f"{path}, line {line}: {cell!r} has two different rows")
    if len(rows) < len(names):
        missing = len(names) - len(rows)
        log.warning("%s has no row for %d of the %d items.", path.name, missing, len(names))
    ordered = [rows.get(index, [""] * len(kept)) for index in range(len(names))]
    return {titles[column]: [row[place] for row in ordered] for place, column in enumerate(kept)}


def _key_column(cells: pd.DataFrame, items: Names, path: Path) -> int:
    """Row numbers can pass for names without a suffix, so those count only if nothing else does."""
    for by_stem in (False, True):
        found = partial(items.find, by_stem=by_stem)
        hits = pd.Series({c: sum(bool(found(cell)) for cell in set(cells[c])) for c in cells})
        if not hits.any():
            continue
        titles = cells.iloc[0].str.lower()
        for title in NAME_COLUMNS:
            if len(titled := hits.index[(titles == title) & (hits > 0)]):
                return titled[0]
        best = hits.index[hits == hits.max()]
        best = [column for column in best if titles[column] not in INDEX_COLUMNS] or list(best)
        if len(best) > 1 and not cells[best[0]].iloc[1:].equals(cells[best[1]].iloc[1:]):
            raise ValueError(f"two columns of {path} could name the files; title one 'file_name'")
        return best[0]
    raise ValueError(f"{path} needs a column of file names, like {items.names[0]!r}")


def label_of(columns: dict[str, list[str]], named: str | None, origin: object) -> str | None:
    """The title of the labels: as named, a usual one, the only one, or the first over text."""
    if named:
        return column_named(columns, named, origin)
    usual = [
        title for wanted in tables.LABEL_COLUMNS for title in columns if title.lower() == wanted
    ]
    only = list(columns)[:1] if len(columns) == 1 or "column 2" in columns else []
    texts = [title for title, cells in columns.items() if numbers_of(cells) is None]
    return next(iter(usual + only + texts), None)


def column_named(columns: dict[str, list[str]], title: str, origin: object) -> str:
    matches = [name for name in columns if name.casefold() == title.casefold()]
    if title not in columns and len(matches) != 1:
        raise ValueError(f"{origin} has no column {title!r}; it has {list(columns)[:50]}")
    return title if title in columns else matches[0]


def numbers_of(cells: list[str]) -> np.ndarray | None:
    """With NaN for no entry; or None if the column holds text."""
    numbers, texts = parsed(cells)
    return None if texts else numbers


def parsed(cells: list[str]) -> tuple[np.ndarray, list[str]]:
    """The cells as numbers, as people write them; and those that are neither that nor missing."""
    given = pd.Series(cells, dtype=object).map(lambda cell: normalize("NFKC", cell).strip())
    missing = given.str.lower().isin(tables.MISSING) | given.str.fullmatch(r"#[A-Z/0]+[!?]")
    text = given[~missing].str.replace("−", "-").str.replace(r"(?<=\d) (?=\d{3})", "", regex=True)
    text = text.str.replace(r"^\((.*)\)$|^(.*)-$", r"-\1\2", regex=True)
    numbers = pd.to_numeric(_with_points(text), errors="coerce").astype(float)
    return numbers.reindex(given.index).to_numpy(), given[~missing][numbers.isna()].tolist()


def _with_points(cells: pd.Series) -> pd.Series:
    """Each number tells its own decimal mark, but for one like 1,250, which follows the rest."""
    marks = cells.map(_decimal_mark)
    unsure = cells.str.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
    known = set(marks[~unsure]) - {""}
    plain = "".join(known) or "."
    large = cells[~unsure].str.match(r"[-+]?[1-9](\d\d|\d*[.,]\d{3}[.,])").any()
    for cell in cells[unsure]:
        if len(known) > 1 or (known and plain not in cell and not large):
            raise ValueError(
                f"in {cell!r} the mark may be decimal or part thousands, since its column has both "
                "points and commas; write all its numbers one way"
            )
    marks[unsure] = plain
    bare = [
        cell.replace(OTHER_MARK.get(mark, "\0"), "").replace(",", "." if mark else ",")
        for cell, mark in zip(cells, marks, strict=True)
    ]
    return pd.Series(bare, cells.index, object)


def _decimal_mark(cell: str) -> str:
    """Of a number as it is written somewhere, or else nothing."""
    for mark, other in OTHER_MARK.items():
        whole = rf"\d*|[1-9]\d{{0,2}}([{other}]\d{{2,3}})*[{other}]\d{{3}}"
        if re.fullmatch(rf"[-+]?({whole})([{mark}]\d*)?([eE][-+]?\d+)?", cell):
            return mark * (not cell.lstrip("+-").isdigit())
    return ""


def classes_of(cells: pd.Series) -> pd.Series:
    """As text, with NaN for no entry. `Yes` and `yes` are one class, and `Aa` and `aa` are two."""
    text = cells.astype(object).where(cells.notna(), "").map(lambda cell: str(cell).strip())
    keys = text.map(lambda cell: cell if len(cell) == 2 and cell.lower() != "no" else cell.lower())
    usual = text.groupby(keys).transform(lambda spellings: spellings.mode()[0])
    if len(other := text[usual != text]):
        log.warning("Taking %r for %r, and so on.", other.iloc[0], usual[other.index[0]])
    return usual.where(~usual.str.lower().isin(tables.MISSING[:5])).astype(object)


def read_labels(path: Path, names: list[str]) -> list[str]:
    columns = read_metadata(path, names)
    if not (title := label_of(columns, None, path)):
        raise ValueError(f"cannot tell which column of {path} has the labels; title it 'label'")
    return columns[title]


def read_pairs(path: Path, names: list[str]) -> np.ndarray:
    """(n_pairs, 2), from the columns `before` and `after`, or else from the only two."""
    cells = read_cells(path)
    items = Names(names)
    titles = cells.iloc[0].str.lower().tolist()
    if {"before", "after"} <= set(titles):
        cells = cells.iloc[1:, [titles.index("before"), titles.index("after")]]
    elif len(titles) != 2 or not any(map(items.find, cells.iloc[0])):
        raise ValueError(
            f"{path} needs the columns 'before' and 'after', with names like {names[0]!r}"
        )
    pairs = []
    for line, *both in cells.itertuples():
        for cell in both:
            if len(found := items.one_file(cell, f"{path}, line {line}")) != 1:
                raise ValueError(f"{path}, line {line}: {cell!r} is not one of the images")
            pairs += found
    if not pairs:
        raise ValueError(f"{path} lists no pairs")
    return np.array(pairs, int).reshape(-1, 2)


def consecutive(names: list[str]) -> np.ndarray:
    """(n_pairs, 2) within each file of frames, and each folder of single images. 9 precedes 10."""
    runs = defaultdict(list)
    for index in sorted(range(len(names)), key=lambda index: _by_number(names[index])):
        name = names[index]
        run = FRAME.sub("", name) if FRAME.search(name) else str(PurePosixPath(name).parent)
        runs[run].append(index)
    return np.array([pair for run in runs.values() for pair in pairwise(run)], int).reshape(-1, 2)


def _by_number(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]
