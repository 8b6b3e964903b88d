"""Checks what a person annotated, and has it carried to all the pictures."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from liefit.align.alignment import require_size
from liefit.align.annotate import checking, masks, points, shapes
from liefit.align.annotate.checking import Proposals
from liefit.align.annotate.masks import MaskProposals
from liefit.align.annotate.memory import Memory
from liefit.align.frames import centre_of
from liefit.align.images import Images
from liefit.align.model import AlignerModel
from liefit.align.settings import AlignerSettings
from liefit.backend.threads import serial_blas

OUTSIDE = 1.0  # pixels by which a point may lie beyond its picture, as conventions differ by one


def propose_points(
    images: Images,
    given: Mapping[int, ArrayLike],
    settings: AlignerSettings,
    model: AlignerModel | None = None,
    titles: Sequence[str] = (),
    memory: Memory | None = None,
) -> Proposals:
    """Propose every landmark from the (p, 2) clicks of some pictures, as (x, y) or NaN.

    The first picture with most of its points is the one that is looked for. A `memory` that is
    given again makes the next call on the same `images` quicker.
    """
    _require_two(images)
    clicks = {index: own[:, ::-1] for index, own in _checked(images, given).items()}
    numbers = [str(number + 1) for number in range(len(next(iter(clicks.values()))))]
    _require_same_order(clicks, images.pictures.names, titles or numbers)
    with serial_blas():  # the work is in threads of its own
        evidence = points.locate(images, clicks, settings, model, memory or Memory())
    return checking.judge(evidence, clicks, images.sizes)


def propose_masks(
    images: Images,
    given: Mapping[int, ArrayLike],
    settings: AlignerSettings,
    model: AlignerModel | None = None,
    memory: Memory | None = None,
) -> MaskProposals:
    _require_two(images)
    drawn = {index: np.atleast_2d(np.asarray(mask)) for index, mask in given.items()}
    for index, mask in drawn.items():
        require_size("the mask", mask.shape, images.pictures.names[index], images.sizes[index])
    with serial_blas():
        return masks.locate(images, drawn, settings, model, memory or Memory())


def _require_two(images: Images) -> None:
    if len(images) < 2:
        only = images.pictures.names[0]
        raise ValueError(f"two or more pictures are needed, and there is only {only!r}")


def _require_same_order(
    clicks: Mapping[int, np.ndarray], names: Sequence[str], titles: Sequence[str]
) -> None:
    for index, j, k in shapes.swaps(clicks):
        place = f"in {names[index]}"
        if len(clicks) == 2:  # either may be the one
            place = f"between {' and '.join(names[each] for each in clicks)}"
        raise ValueError(
            f"the landmarks {titles[j]} and {titles[k]} seem to be swapped {place}. Give every "
            "picture's landmarks in the same order. If they are right, leave one of the two empty"
        )


def _checked(images: Images, given: Mapping[int, ArrayLike]) -> dict[int, np.ndarray]:
    clicks = {index: np.array(listed, float) for index, listed in given.items()}
    count = len(np.atleast_1d(next(iter(clicks.values()))))
    for index, own in clicks.items():
        name = images.pictures.names[index]
        if own.shape != (count, 2):
            raise ValueError(
                f"each picture needs as many (x, y) points; those of {name} are {own.shape}"
            )
        own[np.isnan(own).any(axis=1)] = np.nan
        height, width = images.sizes[index]
        beyond = np.abs(own - centre_of((width, height))) - np.array([width, height]) / 2
        for k in np.flatnonzero((beyond > OUTSIDE).any(axis=1)):
            raise ValueError(
                f"point {k + 1} of {name}, at ({own[k, 0]:g}, {own[k, 1]:g}), lies outside that "
                f"picture, which is {width} × {height}"
            )
    clicks = {index: own for index, own in clicks.items() if not np.isnan(own).all()}
    if not clicks:
        raise ValueError("every point is missing")
    return clicks
