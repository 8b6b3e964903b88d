"""Many pictures become one array. Their headers settle its shape before any pixel is decoded."""

import logging
import math
from collections import Counter
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from liefit.backend.streaming import allocate, subset
from liefit.io import pixels
from liefit.io.collection import Collection, LazyPicture
from liefit.io.dataset import MAX_VALUES, Dataset, Header, Preparation
from liefit.io.units import DEPTHS, depth_for

Headers = dict[LazyPicture, Header]
log = logging.getLogger("liefit")


def read_headers(pictures: Collection, pages: str, skip: bool, quiet: bool = False) -> Headers:
    """Read every header. Unless `quiet`, say which files are left out or left unconverted."""
    headers = pictures.attempt(lambda member: member.header(pages), skip, threaded=False)
    if not headers:
        raise ValueError("none of the images can be read")
    if quiet:
        return headers
    kinds = Counter(PurePosixPath(name).suffix.lower() or name for name in pictures.passed_over)
    del kinds[".csv"]  # metadata and pairs
    if count := kinds.total():
        listed = ", ".join(f"{number} {kind}" for kind, number in kinds.most_common(5))
        log.warning("Passed over %d files that are in no format read here: %s.", count, listed)
    if count := sum(header.has_profile for header in headers.values()):
        log.info("%d images have a colour profile. Their values are taken as stored.", count)
    return headers


def settled(
    headers: Headers, how: Preparation, max_side: int | None, skip: bool, as_bytes: bool
) -> Preparation:
    """Give `how` a shape, if it has none, and the number of bits that 16-bit files use."""
    sizes = {member: (header.height, header.width) for member, header in headers.items()}
    common = Counter(sizes.values()).most_common(1)[0][0]
    channels = max(header.channels for header in headers.values())
    shape = how.item_shape or (*_cropped_size(how, common, max_side), channels)
    most = MAX_VALUES * (4 if as_bytes else 1)
    if sum(header.n_frames for header in headers.values()) * math.prod(shape) > most:
        raise ValueError(f"the images are past the limit of {most:,} values; lower max_side")
    if not how.item_shape:  # only a decoded file tells for sure which way is up
        some = Collection([member for member in sizes if sizes[member] == common][:5])
        upright = some.attempt(lambda one: next(one.frames(how.pages)).values.shape, skip, False)
        size = Counter(shape[:2] for shape in upright.values() or [common]).most_common(1)[0][0]
        shape = (*_cropped_size(how, size, max_side), channels)
    bit_depth = how.bit_depth or _bit_depth(headers, how.pages, skip)
    return replace(how, item_shape=shape, bit_depth=bit_depth)


def decode_files(
    pictures: Collection,
    names: list[str],
    how: Preparation,
    skip: bool,
    as_bytes: bool = False,
    n_frames: dict[str, int] | None = None,
    threaded: bool = True,
) -> Dataset:
    """Decode the pictures with these names into one array. Their folders become their labels."""
    shape = (*how.item_shape, 1)[:3]
    rows, n_rows = {}, 0
    for name in names:
        count = n_frames[name] if n_frames else 1
        rows[name] = range(n_rows, n_rows + count)
        n_rows += count
    images = allocate((n_rows, *shape), np.empty(0, np.uint8 if as_bytes else np.float32))
    prepare = pixels.prepared_bytes if as_bytes else pixels.prepared

    def decode(member: LazyPicture) -> range:
        for row, picture in zip(rows[member.name], member.frames(how.pages), strict=True):
            white = how.white_of(picture)
            if white < picture.white and picture.values.max() > white:
                log.warning(
                    "%s is brighter than %d, and is cut; see bit_depth.", member.name, white
                )
            image = pixels.with_channels(prepare(picture, how), shape[2])
            images[row] = np.minimum(image, 1) if white < picture.white else image
        return rows[member.name]

    by_name = dict(zip(pictures.names, pictures.members, strict=True))
    done = Collection([by_name[name] for name in names]).attempt(decode, skip, threaded)
    if len(done) < len(names):
        images = subset(images, np.array([row for filled in done.values() for row in filled], int))
    items = [name for member, filled in done.items() for name in member.frame_names(len(filled))]
    folders = [name.rpartition("/")[0] for name in items]
    return Dataset(images, items, folders, how)


def _cropped_size(how: Preparation, size: tuple[int, ...], max_side: int | None) -> tuple[int, int]:
    sides = [len(range(side)[part]) for side, part in zip(size, how.window(*size), strict=True)]
    if not all(sides):
        raise ValueError(f"the crop lies outside the images, which are {size[1]} × {size[0]}")
    return pixels.working_size(tuple(sides), max_side)


def _bit_depth(headers: Headers, pages: str, skip: bool) -> int | None:
    """Return the fewest bits that hold every 16-bit image, or None if there is no such image."""

    def peak(member: LazyPicture) -> int:
        return max(int(frame.values.max()) for frame in member.frames(pages))

    bits = None
    for member, header in headers.items():
        if header.white == 65535 and (brightest := member.attempt(peak, skip)) is not None:
            bits = max(depth_for(brightest), bits or 0)
            if bits == DEPTHS[-1]:
                return bits
    if bits:
        log.warning(
            "No 16-bit image needs over %d bits, so they count as such; see bit_depth.", bits
        )
    return bits
