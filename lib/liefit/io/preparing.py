"""Preparing: many pictures as one array. Their headers settle its shape, before any pixel."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from liefit.backend.streaming import allocate, subset
from liefit.backend.threads import for_each
from liefit.io import pixels
from liefit.io.dataset import MAX_VALUES, Dataset, Header, NotDamaged, Picture, Preparation
from liefit.io.files import Listing
from liefit.io.units import DEPTHS, depth_for

log = logging.getLogger("liefit")


def pictures(
    files: Listing, names: Iterable[str], pages: str, skip: bool
) -> Iterator[tuple[str, Picture]]:
    """The first frame of each, one at a time and at its own size."""
    for name in names:
        yield from each([name], lambda name: next(files.pictures(name, pages)), skip).items()


def headers_of(files: Listing, pages: str, skip: bool) -> dict[str, Header]:
    if not (headers := each(files.names, partial(files.header, pages=pages), skip, threaded=False)):
        raise ValueError("none of the images can be read")
    return headers


def report(files: Listing, headers: dict[str, Header]) -> None:
    """Say what is left out or left alone."""
    kinds = Counter(PurePosixPath(name).suffix.lower() or name for name in files.others)
    del kinds[".csv"]  # metadata and pairs
    if kinds:
        listed = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common(5))
        count = kinds.total()
        log.warning("Passed over %d files that are in no format read here: %s.", count, listed)
    if count := sum(found.has_profile for found in headers.values()):
        log.info("%d images have a colour profile. Their values are taken as stored.", count)


def settled(
    files: Listing,
    headers: dict[str, Header],
    how: Preparation,
    max_side: int | None,
    skip: bool,
    as_bytes: bool = False,
) -> Preparation:
    """`how` with a shape, if it has none, and with the bits that 16-bit files use."""
    first_shape = how.item_shape
    if not first_shape:
        sizes = Counter((found.height, found.width) for found in headers.values())
        common = sizes.most_common(1)[0][0]
        channels = max(found.channels for found in headers.values())
        how = replace(how, item_shape=(*cropped_size(how, common, max_side), channels))
    most = MAX_VALUES * (4 if as_bytes else 1)
    if sum(found.n_frames for found in headers.values()) * math.prod(how.item_shape) > most:
        raise ValueError(f"the images are past the limit of {most:,} values; lower max_side")
    if not first_shape:  # only a decoded file tells for sure which way is up
        some = [name for name, found in headers.items() if (found.height, found.width) == common]
        upright = [one.values.shape[:2] for _, one in pictures(files, some[:5], how.pages, skip)]
        size = Counter(upright or [common]).most_common(1)[0][0]
        how = replace(how, item_shape=(*cropped_size(how, size, max_side), channels))
    deep = (name for name, found in headers.items() if found.white == 65535)

    def peak(name: str) -> int:
        return max(int(frame.values.max()) for frame in files.pictures(name, how.pages))

    peaks = (value for name in deep for value in each([name], peak, skip).values())
    return how if how.bit_depth else replace(how, bit_depth=depth_of(peaks))


def cropped_size(how: Preparation, size: tuple[int, ...], max_side: int | None) -> tuple[int, int]:
    sides = [len(range(side)[part]) for side, part in zip(size, how.window(*size), strict=True)]
    if not all(sides):
        raise ValueError(f"the crop lies outside the images, which are {size[1]} × {size[0]}")
    return pixels.working_size(tuple(sides), max_side)


def depth_of(peaks: Iterable[int]) -> int | None:
    """The fewest bits that hold every one of the images' largest values."""
    bits = None
    for peak in peaks:
        bits = max(depth_for(peak), bits or 0)
        if bits == DEPTHS[-1]:
            return bits
    if bits:
        log.warning(
            "No 16-bit image needs over %d bits, so they count as such; see bit_depth.", bits
        )
    return bits


def decode_files(
    files: Listing,
    names: list[str],
    how: Preparation,
    skip: bool,
    as_bytes: bool = False,
    n_frames: dict[str, int] | None = None,
    threaded: bool = True,
) -> Dataset:
    shape = (*how.item_shape, 1)[:3]
    counts = [(n_frames or {}).get(name, 1) for name in names]
    firsts = dict(zip(names, np.cumsum([0, *counts]).tolist(), strict=False))
    images = allocate((sum(counts), *shape), np.empty(0, np.uint8 if as_bytes else np.float32))
    prepare = pixels.prepared_bytes if as_bytes else pixels.prepared

    def decode(name: str) -> range:
        for row, picture in enumerate(files.pictures(name, how.pages), firsts[name]):
            if (white := how.white_of(picture)) < picture.white and picture.values.max() > white:
                log.warning("%s is brighter than %d, and is cut; see bit_depth.", name, white)
            image = pixels.with_channels(prepare(picture, how), shape[2])
            images[row] = np.minimum(image, 1) if white < picture.white else image
        return range(firsts[name], row + 1)

    done = each(names, decode, skip, threaded)
    if len(done) < len(names):
        images = subset(images, np.array([row for rows in done.values() for row in rows], int))
    items = [
        (f"{name}#{index}" if len(rows) > 1 else name)
        for name, rows in done.items()
        for index in range(len(rows))
    ]
    folders = [name.rpartition("/")[0] for name in items]
    return Dataset(images, items, folders, how)


def each(
    names: list[str], work: Callable[[str], Any], skip: bool, threaded: bool = True
) -> dict[str, Any]:
    """What `work` gives for each file. With `skip`, a damaged one is left out."""

    def attempt(name: str) -> Any:
        try:
            return work(name)
        except MemoryError as error:
            raise ValueError(f"cannot read {name}: there is not enough memory for it") from error
        except NotDamaged as error:
            raise ValueError(f"cannot read {name}: {error}") from error
        except Exception as error:  # decoders raise almost any type on damaged bytes
            reason = str(error).split(" <")[0]
            if not skip:
                raise ValueError(
                    f"cannot read {name}: {reason}; skip_unreadable leaves it out"
                ) from error
            log.warning("Skipping %s: %s", name, reason)
            return None

    results = for_each(attempt, names, threaded)
    return {name: found for name, found in zip(names, results, strict=True) if found is not None}
