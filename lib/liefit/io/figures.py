"""The one style of every figure, and the way each is saved."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb, to_hex
from matplotlib.figure import Figure

from liefit.io.pixels import displayable
from liefit.io.storage import PathLike, atomic

# Okabe and Ito's palette, which stays distinct under every common colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
NAVY = "#004C80"
ARROW_STYLE: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "color": NAVY, "width": 0.007}
MARKERS = "os^DvPX*<>"
WIDTH = 9.0  # inches

matplotlib.style.use(Path(__file__).with_name("liefit.mplstyle"))
mpl.rcParams["axes.prop_cycle"] = cycler(color=COLOURS)


def panels(
    n_rows: int, n_columns: int, height: float, width: float = WIDTH
) -> tuple[Figure, np.ndarray]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(n_rows, n_columns, squeeze=False).ravel()


def marked(index: int) -> dict[str, Any]:
    """Return the colour and the marker of a series, which differ together."""
    marker = MARKERS[index % len(MARKERS)]
    return {"color": COLOURS[index % len(COLOURS)], "marker": marker, "ms": 4}


def class_colours(labels: Iterable[str], given: Sequence[str] = ()) -> dict[str, str]:
    """Colour the classes in order: as `given`, then from our palette or by spread-out hues."""
    classes = sorted(set(labels), key=lambda name: (name == "", len(name) * name.isdigit(), name))
    hues = (hsv_to_rgb((0.382 * i % 1, 0.75, (0.85, 0.65)[i % 2])) for i in range(len(classes)))
    standard = (*COLOURS[:7], "#882255", "#332288", "#999933") if len(classes) <= 10 else hues
    wanted: Iterable[Any] = chain(given, standard)
    shades = map(to_hex, wanted)
    return {name: next(shades) if name or len(classes) == 1 else "#bbbbbb" for name in classes}


def plain(text: str) -> str:
    """Escape users' text, which matplotlib would take for mathematics between dollar signs."""
    return text.replace("$", r"\$")


def mosaic(images: np.ndarray) -> np.ndarray:
    """Join (rows, columns, h, w[, c]) images into one picture."""
    rows, columns, height, width = images.shape[:4]
    return images.swapaxes(1, 2).reshape(rows * height, columns * width, *images.shape[4:])


def show(axes: Axes, picture: np.ndarray) -> None:
    shown = displayable(np.clip(picture, 0, 1)[None])[0]
    # Bytes of RGBA, which a PDF takes as they are, cost a fraction of matplotlib's own scaling.
    colours = np.broadcast_to(np.atleast_3d(shown), (*shown.shape[:2], 3))
    opaque = np.dstack([np.nan_to_num(colours), np.ones(shown.shape[:2], shown.dtype)])
    axes.imshow(np.rint(255 * opaque).astype(np.uint8), interpolation="none")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(False)


def save(figure: Figure, paths: Iterable[PathLike], data: Iterable[str], key: str = "") -> None:
    """Write `figure` to each path, with a line that names the data it was made from.

    `key` explains its marks, above that line.
    """
    line = f"Data: {'; '.join(dict.fromkeys(data))}"
    colour = COLOURS[1] if "STAND-IN" in line else "0.35"
    width = int(15 * figure.get_figwidth())
    wrapped = "\n".join(textwrap.fill(text, width) for text in (key, line) if text)
    figure.supxlabel(wrapped, size=8, color=colour, parse_math=False)
    # Laid out once, and not twice for each file.
    figure.set_dpi(mpl.rcParams["savefig.dpi"])
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    box = figure.get_tightbbox().padded(0.1)
    for path in paths:
        png = str(path).endswith(".png")
        quickly: dict[str, Any] = {"pil_kwargs": {"compress_level": 2}} if png else {}
        with atomic(path) as partial:
            figure.savefig(partial, bbox_inches=box, **quickly)
