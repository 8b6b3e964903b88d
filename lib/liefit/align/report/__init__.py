"""The page of an alignment: one HTML file that holds all that it shows."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Template as Page
from matplotlib.figure import Figure
from PIL import Image

from liefit.align.alignment import Alignment
from liefit.align.frames import Frame, moved
from liefit.align.warping import warp_image
from liefit.imaging.sampling import at_size, pixel_grid
from liefit.io import pixels
from liefit.io.dataset import Picture, Preparation
from liefit.io.figures import ARROW_STYLE, panels, show
from liefit.io.pixels import as_picture, working_size

SIDE = 360  # pixels, of a picture on the page
MOST_CARDS = 300  # the worst; each takes about 40 kB
DOUBTED = 0.1  # the share of the points that is marked for checking
LEAST_MOVE = 0.02  # of the template's side; a mode that moves it less is exaggerated
MASK_COLOUR = (213, 94, 0)


@dataclass(frozen=True)
class Card:
    """One picture's two small copies, as addresses."""

    original: str
    aligned: str

    @classmethod
    def from_picture(
        cls, alignment: Alignment, index: int, picture: Picture, mask: np.ndarray | None = None
    ) -> "Card":
        size = picture.values.shape[:2]
        small = pixels.prepared(picture, Preparation(working_size(size, SIDE)))
        small = small if picture.white == 255 else _stretched(small)
        shown = working_size(alignment.template_size, SIDE)
        from_shown = Frame.covering(alignment.template_size).from_grid(shown)
        to_small = np.linalg.inv(Frame.covering(size).from_grid(small.shape[:2]))

        def mapping(places: np.ndarray) -> np.ndarray:
            return moved(to_small, alignment.warps.to_picture(index, moved(from_shown, places)))

        return cls(_address(small, mask), _address(warp_image(small, mapping, shown)))


def template_picture(aligner: Any) -> np.ndarray:
    """From 0 to 1. One of deep or dim pictures is stretched, to be seen at all."""
    image = aligner.model_.image.astype(np.float32)
    return image if image.min() >= 0 and 0.5 < image.max() <= 1.01 else _stretched(image)


def mode_strength(aligner: Any, k: int) -> int:
    """In deviations: two, or as many as it takes to be seen."""
    modes = aligner.modes_
    deviation = np.sqrt(np.sum(modes.fields[k] ** 2 * modes.weights))
    return int(np.clip(np.ceil(LEAST_MOVE * max(modes.frame.sides) / deviation), 2, 12))


def plot_modes(aligner: Any) -> Figure:
    """A row for each shape mode: the template moved one way, the motion, and the other way."""
    modes = aligner.modes_
    image = _for_modes(aligner)
    height, width = image.shape[:2]
    count = len(modes.shares)
    figure, axes = panels(count, 3, count * (3 * height / width + 0.35) + 0.1)
    to_image = np.linalg.inv(
        Frame.covering(aligner.alignment_.template_size).from_grid((height, width))
    )
    y, x = moved(
        to_image @ modes.frame.from_grid(modes.weights.shape), pixel_grid(*modes.weights.shape)
    )
    shown = modes.weights > 0.6 * modes.weights.mean()
    shown &= np.indices(shown.shape).sum(axis=0) % 2 == 0
    for k, (low, middle, high) in enumerate(axes.reshape(-1, 3)):
        strength = mode_strength(aligner, k)
        for panel, way in ((low, -strength), (high, strength)):
            show(panel, modes.moved(image, k, way))
            panel.set_title(f"{way:+d} deviations".replace("-", "−"), size=9)
        show(middle, 0.4 + 0.6 * image)
        down, across = strength * to_image[0, 0] * modes.fields[k][:, shown]
        middle.quiver(x[shown], y[shown], across, down, scale=1, **ARROW_STYLE | {"width": 0.004})
        middle.set_title(f"Mode {k}: {modes.shares[k]:.0%} of the variance in shape", size=9)
    return figure


def worst_first(alignment: Alignment, doubts: np.ndarray | None = None) -> np.ndarray:
    """The pictures that the page shows: by their fit, or by their most doubted point."""
    merit = alignment.fits if doubts is None else -np.nan_to_num(doubts).max(axis=1)
    return np.lexsort((merit, ~alignment.outliers))[:MOST_CARDS]


def page(
    aligner: Any,
    alignment: Alignment,
    cards: Mapping[int, Card],
    notes: Sequence[str],
    follows: Mapping[int, str] | None = None,
    points: "Points | None" = None,
) -> str:
    """`cards` are in the order in which to show them. `follows` says what each mode goes with."""
    image = _for_modes(aligner)
    modes = []
    for k, share in enumerate(aligner.modes_.shares):
        strength = mode_strength(aligner, k)
        low, high = (_address(aligner.modes_.moved(image, k, way * strength)) for way in (-1, 1))
        about = {"share": share, "strength": strength, "follows": (follows or {}).get(k)}
        modes.append(about | {"low": low, "high": high})
    rows = alignment.table.to_dict("records")
    for index, card in cards.items():
        rows[index] |= {"card": card, "size": alignment.sizes[index].tolist()}
        rows[index] |= (
            {"points": points.rows(index), "given": index in points.given} if points else {}
        )
    source = Page(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    shown = [rows[index] for index in cards]
    return source.render(
        template=_address(image),
        size=alignment.template_size,
        count=len(alignment),
        notes=notes,
        modes=modes,
        rows=shown,
    )


@dataclass(frozen=True)
class Points:
    places: np.ndarray  # (n, p, 2)
    doubts: np.ndarray  # (n, p)
    titles: Sequence[str]
    given: Sequence[int]  # the pictures that were annotated

    @cached_property
    def doubted(self) -> np.ndarray:
        doubts = np.nan_to_num(self.doubts)
        return (doubts >= np.quantile(doubts, 1 - DOUBTED)) & (doubts > 0)

    def rows(self, index: int) -> list[tuple]:
        columns = (self.titles, *self.places[index].T, self.doubts[index], self.doubted[index])
        return [row for row in zip(*columns, strict=False) if not np.isnan(row[1])]


def _for_modes(aligner: Any) -> np.ndarray:
    image = template_picture(aligner)
    return at_size(image[None], working_size(image.shape, 2 * SIDE))[0]


def _stretched(image: np.ndarray) -> np.ndarray:
    low = min(0, image.min())
    return (image - low) / (image.max() - low or 1)


def _address(image: np.ndarray, mask: np.ndarray | None = None) -> str:
    """With the outlines of a mask's labels, at any size."""
    picture = as_picture(image[..., 0] if image.shape[2:] == (1,) else image)
    if mask is not None:
        rows, columns = (
            ((np.arange(n) + 0.5) * side / n).astype(int)
            for n, side in zip(image.shape[:2], mask.shape, strict=False)
        )
        labels = np.pad(
            np.atleast_3d(mask)[np.ix_(rows, columns)], ((1, 1), (1, 1), (0, 0)), "edge"
        )
        outline = (labels[2:, 1:-1] != labels[:-2, 1:-1]) | (labels[1:-1, 2:] != labels[1:-1, :-2])
        picture = picture.convert("RGB")
        picture.paste(MASK_COLOUR, mask=Image.fromarray(outline.any(axis=2)))
    picture.save(buffer := BytesIO(), "JPEG", quality=85)
    return f"data:image/jpeg;base64,{b64encode(buffer.getvalue()).decode()}"
