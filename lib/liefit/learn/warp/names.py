"""Names from the fields themselves: the plainest action that each is most like, and where."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from liefit.imaging import filters
from liefit.learn.warp.fields import COMPONENTS, Fields
from liefit.learn.warp.preprocessor import BRIGHTNESS, SHAPE

LEAST_COSINE = 0.75  # with an action, under which a field gets no name but its number
WHOLE_BONUS = 1.1  # the plainer name wins a near tie
REPEAT_HANDICAP = 0.97  # a name that fits as well is better than the same one twice
ANY_DIRECTION = 0.2  # a motion along an edge shows little, and counts for this much
UNNAMED = {"motion": "shape", "light": "light", "colour": "colour"}
ROWS = {"top": -1, "middle": 0, "bottom": 1}
COLUMNS = {"left": -1, "middle": 0, "right": 1}
PLACES: dict[str, tuple] = {"the top": (-1, None), "the bottom": (1, None)}
PLACES |= {"the left": (None, -1), "the right": (None, 1)}
PLACES |= {f"the {a} {b}": (ROWS[a], COLUMNS[b]) for a in ROWS for b in COLUMNS}
PLACES["the centre"] = PLACES.pop("the middle middle")
LOCAL_LIGHT = {("light", "dark", "bright"): (1,)}
REACH = 0.7  # of a place, in standard deviations of where the images' content lies


@dataclass(frozen=True)
class Name:
    title: str
    low: str  # what a negative strength gives
    high: str

    def __str__(self) -> str:
        if self.title.partition(" ")[2].isdigit() and {self.low, self.high} == {"less", "more"}:
            return self.title
        if self.title.startswith("light from"):
            return f"light from {self.low} … {self.high.removeprefix('the ')}"
        return f"{self.title} ({self.low} … {self.high})"

    def reversed(self) -> "Name":
        return Name(self.title, self.high, self.low)


CONSTANTS = {"thickness": Name("thickness", "thin", "thick"), "blur": Name("blur", "sharp", "soft")}
CASTS = {Name("warmth", "cool", "warm"): (1, 0, -1), Name("tint", "green", "magenta"): (1, -2, 1)}


def describe(
    fields: Fields, kinds: Sequence[str], features: np.ndarray
) -> tuple[list[Name], np.ndarray]:
    """Name each field. Its sign is -1 if it runs from that name's high end to the low one."""
    slopes = np.stack(filters.gradient(features[..., SHAPE]), axis=1)
    edges = np.einsum("nayx,nbyx->abyx", slopes, slopes, dtype=float)
    visible = {"motion": edges + ANY_DIRECTION / 2 * np.eye(2)[..., None, None] * np.trace(edges)}
    if "light" in kinds:
        visible["light"] = np.sum(features[..., BRIGHTNESS] ** 2, axis=0, dtype=float)[None, None]
    names: list[Name] = []
    signs = np.ones(len(kinds))
    for k, kind in enumerate(kinds):
        field = fields.values[k, COMPONENTS[kind]]
        if kind in CONSTANTS:
            name, signs[k] = CONSTANTS[kind], 1 if field.mean() >= 0 else -1
        else:
            name, signs[k] = _likest(field, kind, visible[kind] + 1e-20, names)
        names.append(name)
    return names, signs


def describe_colour(gains: np.ndarray, gram: np.ndarray) -> tuple[Name, int]:
    """Name (2 c,) gains of colour, with a sign as `describe` gives."""
    casts = CASTS if len(gains) == 6 else {}  # only red, green and blue have named casts
    for name, channels in casts.items():
        even = np.r_[channels, 0, 0, 0]
        cosine = even @ gram @ gains / np.sqrt((even @ gram @ even) * (gains @ gram @ gains))
        if abs(cosine) >= LEAST_COSINE:
            return name, 1 if cosine > 0 else -1
    return Name(UNNAMED["colour"], "less", "more"), 1 if gains[np.abs(gains).argmax()] > 0 else -1


def numbered(names: Sequence[Name]) -> list[Name]:
    """Add a number to each title that repeats an earlier one, or that says nothing."""
    seen: Counter[str] = Counter()
    distinct = []
    for k, name in enumerate(names):
        if name.title in UNNAMED.values():
            name = Name(f"{name.title} {k}", name.low, name.high)
        seen[name.title] += 1
        count = seen[name.title]
        title = f"{name.title.replace('light from', 'light,')} {count}" if count > 1 else name.title
        distinct.append(Name(title, name.low, name.high))
    return distinct


def _likest(
    field: np.ndarray, kind: str, metric: np.ndarray, taken: list[Name]
) -> tuple[Name, int]:
    """Find the action with the largest cosine to the (c, h, w) field, in a (c, c, h, w) metric."""
    weights = np.trace(metric) / np.trace(metric).sum()
    y, x = (grid - np.sum(grid * weights) for grid in np.indices(weights.shape))

    def product(first: np.ndarray, second: np.ndarray) -> float:
        return np.einsum("ayx,abyx,byx->", first, metric, second)

    candidates = []
    for name, action, local in _actions(kind, y, x, weights):
        pattern = np.array([np.broadcast_to(part, y.shape) for part in action])
        lengths = np.sqrt(product(pattern, pattern) * product(field, field)) + 1e-60
        cosine = product(pattern, field) / lengths
        merit = (1 if local else WHOLE_BONUS) * (REPEAT_HANDICAP if name in taken else 1)
        candidates.append((abs(cosine) * merit, cosine, name))
    _, cosine, name = max(candidates, key=lambda entry: entry[0])
    if abs(cosine) < LEAST_COSINE:
        name = Name(UNNAMED[kind], "less", "more")
    return name, 1 if cosine >= 0 else -1


def _actions(
    kind: str, y: np.ndarray, x: np.ndarray, weights: np.ndarray
) -> Iterator[tuple[Name, tuple, bool]]:
    """Yield each action, and whether it is local. `y` and `x` count from the content's centre."""
    tall, wide = (np.sqrt(np.sum(grid**2 * weights)) + 1e-9 for grid in (y, x))
    whole = _motions(y, x, tall, wide) if kind == "motion" else _lights(y / tall, x / wide)
    for words, action in whole.items():
        yield Name(*words), action, False
    for place, (row, column) in PLACES.items():
        down = y - (row or 0) * tall
        across = x - (column or 0) * wide
        squares = np.zeros_like(y)
        if row is not None:
            squares += (down / tall) ** 2
        if column is not None:
            squares += (across / wide) ** 2
        window = np.exp(-squares / (2 * REACH**2))
        local = _local_motions(down, across) if kind == "motion" else LOCAL_LIGHT
        for (title, low, high), action in local.items():
            windowed = tuple(window * part for part in action)
            yield Name(f"{title} at {place}", low, high), windowed, True


def _local_motions(y: np.ndarray, x: np.ndarray) -> dict[tuple[str, str, str], tuple]:
    """List the motions that may be local, each as its velocity down and across."""
    return {
        ("shift", "left", "right"): (0, 1),
        ("lift", "down", "up"): (-1, 0),
        ("width", "narrow", "wide"): (0, x),
        ("height", "short", "tall"): (y, 0),
        ("size", "small", "large"): (y, x),
        ("rotation", "anticlockwise", "clockwise"): (x, -y),
    }


def _motions(
    y: np.ndarray, x: np.ndarray, tall: float, wide: float
) -> dict[tuple[str, str, str], tuple]:
    return _local_motions(y, x) | {
        ("slant", "left", "right"): (0, -y),
        ("slope", "falling", "rising"): (-x, 0),
        ("proportions", "tall", "wide"): (-y, x),
        ("diagonal stretch", "falling", "rising"): (-x, -y),
        ("taper", "wide top", "wide bottom"): (0, x * y),
        ("flare", "tall left", "tall right"): (x * y, 0),
        ("bend", "middle left", "middle right"): (0, tall**2 - y**2),
        ("arch", "sagging", "arched"): (x**2 - wide**2, 0),
        ("waist", "low", "high"): (y**2 - tall**2, 0),
    }


def _lights(y: np.ndarray, x: np.ndarray) -> dict[tuple[str, str, str], tuple]:
    return {
        ("brightness", "dark", "bright"): (1,),
        ("light from the side", "the left", "the right"): (x,),
        ("light from a height", "below", "above"): (-y,),
        ("light on the centre", "dim centre", "bright centre"): (2 - x**2 - y**2,),
    }
