"""The page of proposed landmarks or masks, with the pictures that most need checking first."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

from liefit.align.annotate.checking import Proposals
from liefit.align.annotate.masks import MaskProposals
from liefit.align.images import Images
from liefit.align.report.pages import MOST_CARDS, address, render
from liefit.align.similarity import box_centre
from liefit.backend.threads import for_each

SIDE = 560  # pixels, of a picture on the page
SURROUNDINGS = 0.3  # of the annotation's side, which is shown on each side of it
LABEL_COLOURS = [(213, 94, 0), (86, 180, 233), (0, 200, 140), (240, 228, 66), (204, 121, 167)]
Card = dict[str, Any]


def points_page(
    images: Images, proposals: Proposals, count: int, titles: Sequence[str], notes: Sequence[str]
) -> str:
    """Draw the points of the first `count` pictures."""
    to_check = proposals.to_check

    def card(index: int) -> Card:
        points = proposals.points[index]
        known = np.flatnonzero(~np.isnan(points[:, 0]))
        close_up, box = _close_up(images, index, points[known], proposals.sides[index])
        kinds = np.where(
            proposals.clicked[index], "clicked", np.where(to_check[index], "check", "")
        )
        marks = [
            {"x": points[k, 0], "y": points[k, 1], "title": titles[k], "number": k + 1}
            | {"error": proposals.errors[index, k], "kind": kinds[k]}
            for k in known.tolist()
        ]
        caption = "annotated" if proposals.clicked[index].any() else ""
        if (proposed := proposals.proposed[index]).any():
            shares, errors = proposals.shares[index, proposed], proposals.errors[index, proposed]
            caption = f"expected miss {shares.mean():.1%}, or {errors.mean():.1f} pixels"
        return _card(images, index, close_up, caption, proposals.lost) | {
            "box": box,
            "marks": marks,
        }

    order = dict.fromkeys([*proposals.worst_first, *range(count)])
    cards = for_each(card, [index for index in order if index < count][:MOST_CARDS])
    return render("annotated.html", what="Landmarks", count=count, notes=notes, cards=cards)


def mask_card(images: Images, proposals: MaskProposals, index: int, numbers: np.ndarray) -> Card:
    """Draw the outline of each label of a picture's mask."""
    rows, columns = (np.flatnonzero(numbers.any(axis=axis)) for axis in (1, 0))
    corners = np.array([columns[[0, -1]], rows[[0, -1]]]).T if len(rows) else np.empty((0, 2))
    side = np.ptp(corners, axis=0).max() if len(corners) else 0
    close_up, (left, top, width, height) = _close_up(images, index, corners, side)
    box = (left + 0.5, top + 0.5, left + 0.5 + width, top + 0.5 + height)
    small = np.asarray(
        Image.fromarray(numbers).resize(close_up.size, Image.Resampling.NEAREST, box)
    )
    around = np.pad(small, 2, "edge")
    neighbours = [around[4:, 2:-2], around[:-4, 2:-2], around[2:-2, 4:], around[2:-2, :-4]]
    outline = (small > 0) & (np.array(neighbours) != small).any(axis=0)
    pixels = np.array(close_up.convert("RGB"))
    pixels[outline] = np.take(LABEL_COLOURS, small[outline] - 1, axis=0, mode="wrap")
    caption = f"the two methods agree with a Dice of {proposals.agreements[index]:.2f}"
    caption = "annotated" if index in proposals.drawn else caption
    return _card(images, index, Image.fromarray(pixels), caption, proposals.lost)


def masks_page(cards: Mapping[int, Card], proposals: MaskProposals, notes: Sequence[str]) -> str:
    order = dict.fromkeys([*proposals.worst_first, *cards])
    shown = [cards[index] for index in order if index in cards][:MOST_CARDS]
    return render("annotated.html", what="Masks", count=len(cards), notes=notes, cards=shown)


def _card(images: Images, index: int, image: Image.Image, caption: str, lost: list[int]) -> Card:
    name = images.pictures.names[index]
    return {"name": name, "image": address(image), "caption": caption, "lost": index in lost}


def _close_up(
    images: Images, index: int, points: np.ndarray, side: float
) -> tuple[Image.Image, tuple[float, ...]]:
    """Return the surroundings of (x, y) points, and their left, top, width and height."""
    size = images.sizes[index, ::-1]
    low, high = np.zeros(2), size
    if len(points):
        reach = np.maximum(np.ptp(points, axis=0), 0.6 * side) / 2 + SURROUNDINGS * side + 8
        low, high = np.clip([box_centre(points) - reach, box_centre(points) + reach], 0, size)
    image, shrunk = images[index]
    shown = np.maximum(1, (high - low) * SIDE / (high - low).max()).astype(int).tolist()
    close_up = image.resize(shown, Image.Resampling.BICUBIC, (*low / shrunk, *high / shrunk))
    return close_up, (*(low - 0.5), *(high - low))
