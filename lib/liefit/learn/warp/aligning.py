"""Aligns a collection before a fit. Only the pose is taken out, since shape is to be learned.

Tidy pictures are aligned whole by their edges, and the model keeps that aligner. From other
photographs the thing is cut out, and the model later finds it as any model of photographs does.
"""

import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from liefit.align import schema
from liefit.align.describing import network_describer
from liefit.align.frames import Frame, parts_of
from liefit.align.model import AlignerModel
from liefit.align.settings import AlignerSettings
from liefit.backend.streaming import allocate
from liefit.imaging.weights import MODEL
from liefit.io.collection import Collection
from liefit.io.dataset import Dataset, Picture, Preparation
from liefit.io.files import holds_image_files, image_files
from liefit.io.pixels import resized, working_size
from liefit.io.reading import open_pictures
from liefit.learn.linear.chart import LEAST_AVERAGED
from liefit.learn.warp.finding import LEAST_MERIT
from liefit.learn.warp.gathering import FRAME, Gatherer
from liefit.learn.warp.outline import Outline
from liefit.learn.warp.preprocessor import Preprocessor
from liefit.learn.warp.spots import Size, Spot

SETTINGS = {"warp": "similarity", "features": "edges", "mirror": False}
LEAST_SIDE = 64  # pixels; smaller pictures, such as digits, were cut out by someone already
N_TRIED = 40  # pictures by which a collection is judged, and the least that one needs
JUDGED_SIDE = 64
# The typical fit of pictures to their mean. Aligned faces have 0.35 to 0.4, and aligned wings 0.75.
SOME_SHAPE, TIDY = 0.25, 0.6
GAIN = 1.4  # in that fit, which aligning must bring
UNLIKE = 0.6  # of the median fit, under which a picture shows something else


def aligned_source(
    source: Any,
    align: bool | str,
    max_side: int | None,
    device: str = "auto",
    weights: str = MODEL,
    skip: bool = False,
) -> Dataset | None:
    """Return the aligned images of a path, an array or a list, or None if they stay as they lie.

    They are (n, h, w, c), in the units that they came in, as a part that `assemble` takes.
    """
    if not align:
        return None
    settings = AlignerSettings.parse(SETTINGS | {"device": device, "weights": weights})
    gatherer = None
    if align == "auto":
        try:
            sample = _sample(source)
        except ValueError:
            return None  # they are no pictures, or have a fault that the fit will name
        is_needed, gatherer = _need(sample, settings)
        if not is_needed:
            return None
        warnings.warn(
            "The thing lies differently in each picture, so the pictures are aligned first. To "
            "learn from them as they lie, give --no-align, or align=False in Python.",
            stacklevel=3,
        )
    pictures = open_pictures(source, skip)
    if len(pictures) < LEAST_AVERAGED:  # the model keeps their mean
        raise ValueError(f"too few samples: aligning needs {LEAST_AVERAGED}, got {len(pictures)}")
    if align != "auto" and len(pictures) >= N_TRIED:
        sample = pictures[_some(len(pictures))]
        gatherer = _gatherer(sample, _greys(sample), settings)
    if gatherer:
        return _cut_out(pictures, gatherer, max_side)
    return _by_edges(pictures, settings, max_side)


def aligned_spots(aligner: AlignerModel, pictures: Collection) -> list[Spot | None]:
    """Return where the aligner finds its thing in each picture, or None if nowhere."""
    alignment = aligner.align(pictures)
    found = alignment.fits >= UNLIKE * np.median(aligner.fitted.fits)
    frame = Frame.covering(aligner.template.size)
    return [
        Spot.from_pose(pose, frame, size) if is_found else None
        for pose, size, is_found in zip(alignment.warps.poses, alignment.sizes, found, strict=True)
    ]


def _some(count: int) -> list[int]:
    return np.random.default_rng(0).permutation(count)[:N_TRIED].tolist()


def _sample(source: Any) -> Collection | None:
    """Open some of many pictures. Frames are not opened, nor is a file of prepared arrays."""
    if not isinstance(source, str | os.PathLike):
        images = getattr(source, "images", source)
        if not isinstance(images, list | tuple | np.ndarray) or len(images) < N_TRIED:
            return None
        return open_pictures([images[row] for row in _some(len(images))])
    path = Path(source).expanduser()
    if not (path.exists() and holds_image_files(path)) or len(files := image_files(path)) < N_TRIED:
        return None
    sample = files[_some(len(files))]
    return sample if all(header.n_frames == 1 for header in sample.headers) else None


def _need(sample: Collection | None, settings: AlignerSettings) -> tuple[bool, Gatherer | None]:
    """Tell whether aligning makes the pictures far more alike, and by which gatherer, if any."""
    if not sample or np.median([min(own.upright_size) for own in sample.headers]) < LEAST_SIDE:
        return False, None
    greys = _greys(sample)
    if (as_they_lie := _typical_fit(greys)) > TIDY:
        return False, None
    if as_they_lie < SOME_SHAPE and (gatherer := _gatherer(sample, greys, settings)):
        return True, gatherer
    small = Collection.from_arrays(greys, sample.names)
    if not (trial := _trial(small, settings)):
        return False, None
    size = trial.template.size
    posed = _posed(small, trial.fitted.warps.poses, Frame.covering(size), size).images
    return trial.has_common_shape and _typical_fit(posed) > GAIN * as_they_lie, None


def _gatherer(sample: Collection, greys: np.ndarray, settings: AlignerSettings) -> Gatherer | None:
    """Return what finds the common thing of a few photographs, if edges cannot align them."""
    if not _are_photographs(greys):  # the network would find any strokes alike
        return None
    trial = _trial(sample, settings.model_copy(update={"features": "auto"}))
    if not (trial and trial.template.matcher and trial.has_common_shape):
        return None
    describe = network_describer(settings.weights, settings.device)
    gatherer = Gatherer.from_aligner(trial, sample, describe)
    cuts = _greys(Collection.from_arrays(_cut_out(sample, gatherer, JUDGED_SIDE, True).images))
    return gatherer if _typical_fit(cuts) >= SOME_SHAPE and _are_photographs(cuts) else None


def _trial(sample: Collection, settings: AlignerSettings) -> AlignerModel | None:
    try:
        return AlignerModel.from_pictures(sample, settings, None)
    except ValueError as error:  # such as that they show two kinds of thing
        cause = str(error).partition(". ")[0]
        warnings.warn(f"A trial of aligning failed: {cause}.", stacklevel=2)
        return None


def _typical_fit(greys: np.ndarray) -> float:
    return Outline.from_averages(greys[..., 0], Frame.covering(greys.shape[1:3])).typical


def _greys(sample: Collection) -> np.ndarray:
    """Return small (n, h, w, 1) copies from 0 to 1, which are cut as a fit would cut them."""
    size = np.median([header.upright_size for header in sample.headers], axis=0).astype(int)
    small = working_size(tuple(size), JUDGED_SIDE)

    def shrunk(_: int, picture: Picture) -> np.ndarray:
        grey = sample.shades(picture).mean(axis=2, keepdims=True, dtype=np.float32)
        return resized((grey - grey.min()) / (np.ptp(grey) or 1), *small)

    return np.array(sample.map(shrunk))


def _are_photographs(greys: np.ndarray) -> bool:
    return Preprocessor.suited_to(greys, JUDGED_SIDE, None).ground is None


def _by_edges(pictures: Collection, settings: AlignerSettings, max_side: int | None) -> Dataset:
    aligner = AlignerModel.from_pictures(pictures, settings, None)
    if not aligner.has_common_shape:
        warnings.warn("These pictures show no common shape to align them by.", stacklevel=2)
    _warn_of_strays(aligner.fitted.outliers.sum())
    frame = Frame.covering(aligner.template.size)
    size = working_size(aligner.template.size, max_side)
    data = _posed(pictures, aligner.fitted.warps.poses, frame, size)
    return replace(data, aligner=schema.to_file(aligner))


def _cut_out(
    pictures: Collection, gatherer: Gatherer, max_side: int | None, quiet: bool = False
) -> Dataset:
    poses, merits = gatherer.poses(pictures)
    if not quiet:
        _warn_of_strays(int(np.sum(merits < LEAST_MERIT)))
    side = round(np.median(parts_of(poses)[1]) * max(FRAME.sides))
    return _posed(pictures, poses, FRAME, working_size((side, side), max_side))


def _warn_of_strays(count: int) -> None:
    if count:
        warnings.warn(f"{count} pictures fit the others poorly when aligned.", stacklevel=3)


def _posed(pictures: Collection, poses: np.ndarray, frame: Frame, size: Size) -> Dataset:
    channels = max(header.channels for header in pictures.headers)
    posed = allocate((len(pictures), *size, channels), np.empty(0, np.float32))

    def work(index: int, picture: Picture) -> None:
        spot = Spot.from_pose(poses[index], frame, picture.values.shape)
        posed[index] = spot.seen(pictures.shades(picture), size)

    pictures.map(work)
    folders = [name.rpartition("/")[0] for name in pictures.names]
    how = Preparation(posed.shape[1:], bit_depth=None)
    return Dataset(posed, pictures.names, folders if any(folders) else None, how)
