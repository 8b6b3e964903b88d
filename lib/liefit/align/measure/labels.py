"""Which values of a folder's masks are labels, and what each is called."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from liefit.align.annotate.labels import MOST_LABELS
from liefit.io.dataset import border_of
from liefit.io.masks import LABELS_TABLE, Mask
from liefit.io.names import FORMULA_GUARD
from liefit.io.tables import read_table

COLOUR = 2**40  # is added to a colour's 0xRRGGBB, to tell it from a number
TRANSPARENT = -COLOUR
WHITES = (255, 65535)


class Labels:
    """Learns the values from every mask in turn. Each is one whole number, its code."""

    def __init__(self, folder: Path) -> None:
        path = folder / LABELS_TABLE
        self.named = _read_names(path) if path.is_file() else {}
        self._codes: set[int] = set()
        self._on_borders: Counter[int] = Counter()
        self._numbers: dict[int, int] = {}  # of palettes' colours, for masks that became RGB

    def add(self, mask: Mask) -> None:
        codes = _codes(mask)
        own = pd.unique(codes.ravel()).tolist()
        self._codes.update(own)
        if len(self._codes) > MOST_LABELS:
            raise ValueError(
                f"with {mask.name}, the masks hold over {MOST_LABELS} different values; give "
                "masks and not photographs, drawn without smoothed edges"
            )
        self._on_borders.update(border_of(codes).tolist())
        palette = np.reshape(mask.picture.notes.get("palette", []), (-1, 3)).astype(np.int64)
        for number, code in enumerate(_of_colours(palette).tolist()):
            if code >= COLOUR and (number in own or number in self.named):
                self._numbers.setdefault(code, number)

    def codes_of(self, mask: Mask) -> np.ndarray:
        codes = _codes(mask)
        for colour in self._codes & set(self._numbers):
            codes[codes == colour] = self._numbers[colour]
        return codes

    @property
    def background(self) -> int:
        """It is 0, unless the borders show that the masks were drawn on white or on a colour."""
        ((commonest, _),) = self._on_borders.most_common(1)
        is_paper = commonest in (*WHITES, TRANSPARENT) or commonest >= COLOUR
        is_zero = self.named or (0 in self._codes and not is_paper)
        return 0 if is_zero else self._numbers.get(commonest, commonest)

    @property
    def titles(self) -> dict[int, str]:
        """The name of each label, by its code."""
        codes = {self._numbers.get(code, code) for code in self._codes}
        labels = sorted((codes | set(self.named)) - {self.background, TRANSPARENT})
        titles = {code: self.named.get(code) or f"label_{spelled(code)}" for code in labels}
        if len(set(titles.values())) < len(titles):
            raise ValueError(f"{LABELS_TABLE} gives two labels the same name")
        return titles


def spelled(code: int) -> str:
    if code == TRANSPARENT:
        return "transparent"
    return f"{code - COLOUR:06x}" if code >= COLOUR else str(code)


def _codes(mask: Mask) -> np.ndarray:
    values, alpha = mask.picture.values, mask.picture.alpha
    if values.shape[2] not in (1, 3) or (values.dtype.kind == "f" and (values % 1).any()):
        raise ValueError(f"the mask {mask.name} must hold whole numbers or colours")
    numbers = values.astype(np.int64)
    codes = _of_colours(numbers) if values.shape[2] == 3 else numbers[..., 0]
    if mask.picture.notes.get("bilevel"):
        codes[codes > 0] = 255
    if alpha is not None:
        codes[alpha == 0] = TRANSPARENT
    return codes


def _of_colours(colours: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(colours, -1, 0)
    is_grey = (red == green) & (green == blue)
    return np.where(is_grey, red, COLOUR + (red << 16) + (green << 8) + blue)


def _read_names(path: Path) -> dict[int, str]:
    table = read_table(path, known=("number", "label"))
    if len(columns := table.titled("number", "label")) != 2:
        return {}  # many folders have a labels.csv of their pictures' classes
    numbers = table.numbers(columns[:1])[:, 0]
    if (numbers % 1 != 0).any() or len(set(numbers)) < len(numbers):
        raise ValueError(f"{path} needs a different whole number in each row")
    names = [FORMULA_GUARD.sub("", name) for name in table.cells[columns[1]]]
    return dict(zip(numbers.astype(int).tolist(), names, strict=True))
