"""How far carried landmarks miss the true ones, for `Aligner` and its peers."""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from liefit.align.aligner import Aligner
from liefit.align.frames import turn
from PIL import Image
from skimage import data as photos

from liefit_workflow.baselines.registration import PEERS
from liefit_workflow.studies.speed import timed

N_SOURCES = 10  # pictures that take turns as the annotated one
Row = dict[str, Any]
Images = list[np.ndarray]


def read_wings(paths: Sequence[Path]) -> tuple[Images, np.ndarray]:
    """Read the landmarks' file, whose y runs up, and then the pictures' files."""
    table = pd.read_csv(paths[0], index_col=0)
    images = [np.asarray(Image.open(paths[0].with_name(name))) for name in table.index]
    return images, table.to_numpy(float).reshape(len(table), -1, 2) * (1, -1) + (0, len(images[0]))


def read_portraits(folder: Path, count: int = 150) -> tuple[Images, np.ndarray]:
    """Return the first frame of each of the first people, and the 51 points within the face."""
    table = pd.read_csv(folder / "training_frames_keypoints.csv", index_col=0).sort_index()
    table = table[~table.index.str.rsplit("_", n=1).str[0].duplicated()][:count]
    images = [
        np.asarray(Image.open(folder / "training" / name).convert("RGB")) for name in table.index
    ]
    return images, table.to_numpy(float).reshape(len(table), -1, 2)[:, 17:]


def misses(carried: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return (…, n, p) distances, as shares of the longer side of each picture's landmarks."""
    return np.linalg.norm(carried - truth, axis=-1) / np.ptp(truth, axis=1).max(axis=1)[:, None]


def mean_error(carried: np.ndarray, truth: np.ndarray) -> float:
    """Average the error of (sources, n, p, 2) points over the pictures other than the source."""
    return float(misses(carried, truth)[np.eye(len(carried), len(truth)) == 0].mean())


def by_aligner(images: Images, truth: np.ndarray, n_sources: int, **settings: Any) -> Row:
    """Measure the error and one annotation's time. Images past those of `truth` do not belong."""
    aligner, seconds = timed(lambda: Aligner(**settings).fit(images))
    count = len(truth)
    runs = [
        timed(partial(aligner.annotate, images, {s: truth[s]}, return_doubts=True))
        for s in range(min(n_sources, count))
    ]
    carried, doubts = (np.array([run[0][part][:count] for run in runs]) for part in (0, 1))
    errors = misses(carried, truth).reshape(len(runs), -1)
    ranked = np.take_along_axis(errors, np.argsort(-doubts.reshape(errors.shape)), axis=1)
    flagged = aligner.alignment_.outliers
    row = {"error": mean_error(carried, truth), "seconds": seconds + runs[0][1]}
    row["error_in_doubted_tenth"] = ranked[:, : ranked.shape[1] // 10].sum() / errors.sum()
    if count > 2 * N_SOURCES:
        five = aligner.annotate(images, dict(enumerate(truth[:5])))[:count]
        row["error_from_five"] = misses(five, truth)[5:].mean()
    return row | {"flagged": flagged[:count].sum(), "strangers_flagged": flagged[count:].sum()}


def unaligned(images: Images, truth: np.ndarray, n_sources: int) -> Row:
    """Measure the error of putting each point at the same shares of every picture."""
    sizes = np.array([image.shape[1::-1] for image in images])[:, None]
    return {"error": mean_error((truth / sizes)[:n_sources, None] * sizes, truth)}


def turned(
    images: Images, truth: np.ndarray, rng: np.random.Generator
) -> tuple[Images, np.ndarray]:
    """Turn each picture by any angle on a square of its border's colour, and mirror half."""
    turned_pairs = []
    for index, (image, points) in enumerate(zip(images, truth, strict=True)):
        side = int(1.1 * max(image.shape))
        linear = turn(rng.uniform(0, 2 * np.pi), mirrored=bool(index % 2))
        shift = np.divide(image.shape[1::-1], 2) - linear @ (side / 2, side / 2)
        ground = np.median(np.r_[image[0], image[-1]], axis=0).astype(int).tolist()
        how = (
            Image.Transform.AFFINE,
            np.c_[linear, shift].ravel().tolist(),
            Image.Resampling.BILINEAR,
        )
        square = Image.fromarray(image).transform(
            (side, side), *how, fillcolor=tuple(np.ravel(ground).tolist())
        )
        turned_pairs.append((np.asarray(square), (points + 0.5 - shift) @ linear - 0.5))
    return [image for image, _ in turned_pairs], np.array([points for _, points in turned_pairs])


def strangers(images: Images, rng: np.random.Generator) -> Images:
    """Another thing, one upside down, one cut off, a blank, and noise."""
    first = images[0]
    noise = rng.integers(0, 256, first.shape, np.uint8)
    return [
        photos.camera(),
        first[::-1, ::-1],
        images[1][:, : first.shape[1] // 2],
        np.full_like(first, 200),
        noise,
    ]


def compare(
    images: Images, truth: np.ndarray, n_sources: int, seed: int, device: str
) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    ours = partial(by_aligner, n_sources=n_sources, device=device)
    Aligner().fit(images[:2])  # compiles
    yield {"case": "all", "method": "no alignment"} | unaligned(images, truth, n_sources)
    for name, (module, carry) in PEERS.items():
        if find_spec(module):
            carried, seconds = timed(partial(carry, images, truth[:n_sources]))
            yield {
                "case": "all",
                "method": name,
                "error": mean_error(carried, truth),
                "seconds": seconds,
            }
    cases = {
        "all": partial(ours, images, truth),
        "the first 10": partial(ours, images[:10], truth[:10]),
        "the first 3": partial(ours, images[:3], truth[:3]),
        "turned and mirrored": partial(ours, *turned(images, truth, rng), mirror=True),
        "with five strangers": partial(ours, images + strangers(images, rng), truth),
    }
    for case, run in cases.items():
        yield {"case": case, "method": "liefit"} | run()
