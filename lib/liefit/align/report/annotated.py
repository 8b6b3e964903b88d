"""The page of proposed landmarks or masks, with the pictures that most need checking first."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

from liefit.align.annotate import shapes
from liefit.align.annotate.checking import Proposals
from liefit.align.annotate.labels import COLOURS
from liefit.align.annotate.masks import MaskProposals
from liefit.align.annotate.missing import mean_known
from liefit.align.images import Images
from liefit.align.report.pages import MOST_CARDS, address, render
from liefit.align.similarity import box_centre
from liefit.backend.threads import for_each

SIDE = 560  # pixels, of a picture on the page
LARGE_SIDE = 1100  # to zoom into, where the pictures are few enough
MOST_LARGE = 100
SURROUNDINGS = 0.3  # of the annotation's side, which is shown on each side of it
Card = dict[str, Any]


def points_page(
    images: Images, proposals: Proposals, count: int, titles: Sequence[str], notes: Sequence[str]
) -> str:
    """Draw the points of the first `count` pictures."""
    to_check = proposals.to_check
    misses = mean_known(np.where(proposals.proposed, proposals.shares, np.nan).T)
    side = SIDE if count > MOST_LARGE else LARGE_SIDE

    def mark(index: int, k: int) -> dict[str, Any] | None:
        x, y = proposals.points[index, k].round(2).tolist()
        if np.isnan(x):
            return None
        kind = "check" if to_check[index, k] else "proposed"
        return {
            "x": x,
            "y": y,
            "text": k + 1,
            "kind": "clicked" if proposals.clicked[index, k] else kind,
            "error": round(proposals.errors[index, k], 2),
            "share": round(proposals.errors[index, k] / proposals.sides[index], 5),
        }

    def card(index: int) -> Card:
        points = shapes.known(proposals.points[index])
        close_up, box = _close_up(images, index, points, proposals.sides[index], side)
        caption = "annotated" if proposals.clicked[index].any() else ""
        if (proposed := proposals.proposed[index]).any():
            pixels = proposals.errors[index, proposed].mean()
            caption = f"expected miss {misses[index]:.1%}, or {pixels:.1f} pixels"
        return _card(images, index, close_up, caption, proposals.lost) | {
            "box": dict(zip(("left", "top", "width", "height"), map(float, box), strict=True)),
            "marks": [mark(index, k) for k in range(len(titles))],
        }

    order = [*proposals.lost, *np.argsort(-misses, kind="stable").tolist()]
    cards = for_each(card, [index for index in dict.fromkeys(order) if index < count][:MOST_CARDS])
    values = {"count": count, "notes": notes, "cards": cards, "titles": list(titles)}
    return render("annotated.html", what="Landmarks", **values)


def mask_card(images: Images, proposals: MaskProposals, index: int, numbers: np.ndarray) -> Card:
    """Draw the outline of each label of a picture's mask."""
    rows, columns = (np.flatnonzero(numbers.any(axis=axis)) for axis in (1, 0))
    corners = np.array([columns[[0, -1]], rows[[0, -1]]]).T if len(rows) else np.empty((0, 2))
    side = np.ptp(corners, axis=0).max() if len(corners) else 0
    close_up, (left, top, width, height) = _close_up(images, index, corners, side, SIDE)
    box = (left + 0.5, top + 0.5, left + 0.5 + width, top + 0.5 + height)
    small = np.asarray(
        Image.fromarray(numbers).resize(close_up.size, Image.Resampling.NEAREST, box)
    )
    around = np.pad(small, 2, "edge")
    neighbours = [around[4:, 2:-2], around[:-4, 2:-2], around[2:-2, 4:], around[2:-2, :-4]]
    outline = (small > 0) & (np.array(neighbours) != small).any(axis=0)
    pixels = np.array(close_up.convert("RGB"))
    pixels[outline] = COLOURS[small[outline]]
    caption = f"the two methods agree with a Dice of {proposals.agreements[index]:.2f}"
    caption = "annotated" if index in proposals.drawn else caption
    return _card(images, index, Image.fromarray(pixels), caption, proposals.lost)


def masks_page(cards: Mapping[int, Card], proposals: MaskProposals, notes: Sequence[str]) -> str:
    order = dict.fromkeys([*proposals.worst_first, *cards])
    shown = [cards[index] for index in order if index in cards][:MOST_CARDS]
    names = [" ".join(map(str, np.ravel(value))) for value in proposals.palette.values]
    legend = [(f"label {names[k]}", tuple(COLOURS[k].tolist())) for k in range(1, len(names))]
    values = {"count": len(cards), "notes": notes, "cards": shown, "legend": legend}
    return render("annotated.html", what="Masks", **values)


def _card(images: Images, index: int, image: Image.Image, caption: str, lost: list[int]) -> Card:
    name = images.pictures.names[index]
    return {"name": name, "image": address(image), "caption": caption, "lost": index in lost}


def _close_up(
    images: Images, index: int, points: np.ndarray, side: float, pixels: int
) -> tuple[Image.Image, tuple[float, ...]]:
    """Return the surroundings of (x, y) points, and their left, top, width and height."""
    size = images.sizes[index, ::-1]
    low, high = np.zeros(2), size
    if len(points):
        reach = np.maximum(np.ptp(points, axis=0), 0.6 * side) / 2 + SURROUNDINGS * side + 8
        low, high = np.clip([box_centre(points) - reach, box_centre(points) + reach], 0, size)
    image, shrunk = images[index]
    shown = np.maximum(1, (high - low) * pixels / (high - low).max()).astype(int).tolist()
    close_up = image.resize(shown, Image.Resampling.BICUBIC, (*low / shrunk, *high / shrunk))
    return close_up, (*(low - 0.5), *(high - low))
