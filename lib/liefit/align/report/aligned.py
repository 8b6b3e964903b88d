"""The page of an alignment, and the figure of its shape modes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from liefit.align.alignment import Alignment
from liefit.align.frames import Frame, moved
from liefit.align.report.pages import MOST_CARDS, address, render
from liefit.align.warping import warp_image
from liefit.imaging.sampling import at_size, pixel_grid
from liefit.io import pixels
from liefit.io.dataset import Picture, Preparation
from liefit.io.figures import ARROW_STYLE, panels, show
from liefit.io.pixels import as_picture, working_size

SIDE = 360  # pixels, of a picture on the page
LEAST_MOVE = 0.02  # of the template's side; a mode that moves it less is exaggerated


@dataclass(frozen=True)
class Card:
    """One picture's two small copies, as addresses."""

    original: str
    aligned: str

    @classmethod
    def from_picture(cls, alignment: Alignment, index: int, picture: Picture) -> "Card":
        size = picture.values.shape[:2]
        small = pixels.prepared(picture, Preparation(working_size(size, SIDE)))
        small = small if picture.white == 255 else _stretched(small)
        shown = working_size(alignment.template_size, SIDE)
        from_shown = Frame.covering(alignment.template_size).from_grid(shown)
        to_small = np.linalg.inv(Frame.covering(size).from_grid(small.shape[:2]))

        def mapping(places: np.ndarray) -> np.ndarray:
            return moved(to_small, alignment.warps.to_picture(index, moved(from_shown, places)))

        return cls(_address(small), _address(warp_image(small, mapping, shown)))


def template_picture(aligner: Any) -> np.ndarray:
    """From 0 to 1. One of deep or dim pictures is stretched, to be seen at all."""
    image = aligner.model_.image.astype(np.float32)
    return image if image.min() >= 0 and 0.5 < image.max() <= 1.01 else _stretched(image)


def mode_strength(aligner: Any, k: int) -> int:
    """Return how many standard deviations show a mode: two, or as many as it takes."""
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
            title = f"{way:+d} standard deviations".replace("-", "−")
            panel.set_title(f"{title} (exaggerated)" if strength > 2 else title, size=9)
        show(middle, 0.4 + 0.6 * image)
        down, across = strength * to_image[0, 0] * modes.fields[k][:, shown]
        middle.quiver(x[shown], y[shown], across, down, scale=1, **ARROW_STYLE | {"width": 0.004})
        middle.set_title(f"Mode {k}: {modes.shares[k]:.0%} of the variance in shape", size=9)
    return figure


def worst_first(alignment: Alignment) -> np.ndarray:
    """Return the pictures that the page shows."""
    return np.argsort(alignment.fits, kind="stable")[:MOST_CARDS]


def page(
    aligner: Any,
    alignment: Alignment,
    cards: Mapping[int, Card],
    notes: Sequence[str],
    follows: Mapping[int, str] | None = None,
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
        rows[index]["card"] = card
    shown = [rows[index] for index in cards]
    return render(
        "aligned.html",
        template=_address(image),
        size=alignment.template_size,
        count=len(alignment),
        notes=notes,
        modes=modes,
        rows=shown,
    )


def _for_modes(aligner: Any) -> np.ndarray:
    image = template_picture(aligner)
    return at_size(image[None], working_size(image.shape, 2 * SIDE))[0]


def _stretched(image: np.ndarray) -> np.ndarray:
    low = min(0, image.min())
    return (image - low) / (image.max() - low or 1)


def _address(image: np.ndarray) -> str:
    return address(as_picture(image[..., 0] if image.shape[2:] == (1,) else image))
