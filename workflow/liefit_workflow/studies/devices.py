"""One table of each part's time on the CPU and on a device, and of how far their results differ.

The pictures are drawn, so that it needs no data: `python -m liefit_workflow.studies.devices gpu`.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from liefit import Aligner, TransformationLearner, WarpLearner
from liefit.imaging.sampling import at_size
from scipy.special import expit

from liefit_workflow.data.leaves import leaves
from liefit_workflow.studies.speed import timed

Work = Callable[[str], np.ndarray]  # from a device to what should not depend on it


def rings(count: int) -> np.ndarray:
    """Draw strokes of a digit's size, which vary in place, height, width and thickness."""
    ranges = ([12, 12, 5, 4, 1], [15, 15, 9, 8, 2])
    drawn = np.random.default_rng(0).uniform(*ranges, (count, 5))
    row, column, tall, wide, thick = drawn.T[..., None, None]
    y, x = np.indices((28, 28))
    off = np.abs(np.hypot((y - row) / tall, (x - column) / wide) - 1) * np.sqrt(tall * wide)
    return expit(3 * (thick - off)).astype(np.float32)


def parts() -> dict[str, Work]:
    images = rings(20_000)
    half = images[: len(images) // 2]
    pictures = leaves(40, seed=0)[0]
    large = at_size(images[:64], (1024, 1024))
    fitted = WarpLearner(5, device="cpu").fit(images[:300])

    def score(make: Callable[..., Any], x: np.ndarray, device: str) -> np.ndarray:
        return np.array(make(5, device=device).fit(x).score(x[:1000]))

    def move(device: str) -> np.ndarray:
        return fitted.model_.move(large[..., None], 1, np.ones((len(large), 5)), device=device)

    def align(device: str) -> np.ndarray:
        return Aligner(device=device).fit(pictures).alignment_.matrices

    return {
        f"TransformationLearner, {len(images):,}": partial(score, TransformationLearner, images),
        f"WarpLearner, {len(half):,}": partial(score, WarpLearner, half),
        f"move, {len(large)} megapixels": move,
        f"Aligner, {len(pictures)}": align,
    }


def compared(device: str) -> Iterator[dict[str, Any]]:
    """`first` includes compiling. The difference is of scores, pixels or poses, as a share."""
    for name, work in parts().items():
        first = timed(partial(work, device))[1]
        result, seconds = timed(partial(work, device))
        expected, on_cpu = timed(partial(work, "cpu"))
        difference = np.abs(result - expected).max() / np.abs(expected).max()
        times = {"cpu_s": on_cpu, "device_s": seconds, "first_s": first}
        yield {"part": name, **times, "difference": difference}


if __name__ == "__main__":
    print(pd.DataFrame(compared(sys.argv[1])).to_string(index=False, float_format="{:.3g}".format))
