"""Sheets of items moved both ways along each transformation."""

import math
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib import get_data_path
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image, ImageDraw, ImageFont, ImageOps

from liefit.io.figures import COLOURS, WIDTH, mosaic, panels, show
from liefit.io.pixels import as_picture
from liefit.io.storage import PathLike, atomic
from liefit.learn.pairs.pca import principal_axes

SHEET_SIDE = 128
LARGE_INCHES = 0.76  # that hold SHEET_SIDE pixels, at the style's resolution
EFFECTS_KEY = (
    '"+1.6 σ in 99%": from strength −2 to 2, the measure rises by 1.6 of its standard deviations '
    "on average, and rises in 99% of the images."
)


def traversal_sheet(
    strips: np.ndarray | Sequence[np.ndarray],
    strengths: np.ndarray,
    titles: Sequence[str],
    groups: Sequence[tuple[str, int]] = (),
    n_columns: int = 5,
    units: Sequence[str] = ("strength",),
    large: bool = False,
) -> Figure:
    """Draw a panel for each of `strips`, of shape (panels, items, strengths, h, w[, c]).

    `strengths` may have a row for each panel. `groups` are the names and sizes of runs of items.
    With `large`, the sheet grows until each image has `SHEET_SIDE` pixels.
    """
    count = len(strips)
    n_items, n_steps, height, width = strips[0].shape[:4]
    if count > n_columns and count % n_columns == 1:
        n_columns -= 1  # so that the last row has more than one panel
    n_columns = min(n_columns, count)
    n_rows = math.ceil(count / n_columns)
    panel_width = min(WIDTH / n_columns, 4.5)
    if large:
        panel_width = max(panel_width, 0.2 + n_steps * LARGE_INCHES * min(1, width / height))
    text_height = 0.5 + 0.15 * max(title.count("\n") + 1 for title in titles)
    panel_height = panel_width * n_items * height / (n_steps * width) + text_height
    figure, axes = panels(n_rows, n_columns, n_rows * panel_height + 0.3, n_columns * panel_width)
    for index, (panel, strip, title) in enumerate(zip(axes, strips, titles, strict=False)):
        show(panel, mosaic(strip))
        height, width = strip.shape[2:4]
        ticks = np.broadcast_to(strengths, (count, n_steps))[index]
        longest = max(map(len, title.split("\n")))
        panel.set_title(title, size=8.5 if longest < 34 else 7.5, parse_math=False)
        corner = (n_steps // 2 * width - 0.5, -0.5)
        frame = Rectangle(corner, width, n_items * height, fill=False, ec=COLOURS[4], clip_on=False)
        panel.add_patch(frame)
        marked = [0, n_steps // 2, n_steps - 1]
        panel.set_xticks([(i + 0.5) * width for i in marked], [f"{ticks[i]:g}" for i in marked])
        panel.set_xlabel(units[index % len(units)], labelpad=0, size=8)
        panel.tick_params(length=0, labelsize=8)
        sizes = np.array([size for _, size in groups]) * height
        for edge in np.cumsum(sizes)[:-1]:
            panel.axhline(edge - 0.5, color="white", lw=1.5)
        if index % n_columns == 0 and len(groups) > 1:
            middles = np.cumsum(sizes) - sizes / 2
            names = [name for name, _ in groups]
            panel.set_yticks(middles, names, rotation=90, va="center", parse_math=False)
    for panel in axes[count:]:
        panel.remove()
    return figure


def vector_sheet(strips: np.ndarray, strengths: np.ndarray, titles: Sequence[str]) -> Figure:
    """Draw (panels, items, strengths, d) vectors: their paths in a plane, and one item's values."""
    count, n_items, n_steps, d = strips.shape
    figure, axes = panels(2, count, 5.6, max(5, min(WIDTH, 3.2 * count)))
    centres = strips[0, :, n_steps // 2]
    plane = np.eye(2, d) if d <= 2 else principal_axes(centres, 2)[0]
    names = ("column 0", "column 1") if d <= 2 else ("principal axis 1", "principal axis 2")
    shade = ScalarMappable(Normalize(strengths[0], strengths[-1]), "viridis")
    for above, below, strip, title in zip(axes[:count], axes[count:], strips, titles, strict=True):
        paths = strip @ plane.T
        above.plot(*paths.T, color="0.75", lw=0.6, zorder=0)
        above.scatter(*paths.reshape(-1, 2).T, s=5, c=shade.to_rgba(np.tile(strengths, n_items)))
        above.set(xlabel=names[0], ylabel=names[1] if above is axes[0] else "")
        above.set_title(title, size=8.5, parse_math=False)
        for values, strength in zip(strip[0], strengths, strict=True):
            below.plot(values, color=shade.to_rgba(strength), lw=1, marker="." if d < 20 else "")
        below.set(xlabel="column", ylabel="value, of one item" if below is axes[count] else "")
        below.xaxis.get_major_locator().set_params(integer=True)
    figure.colorbar(shade, ax=axes, label="strength", shrink=0.6)
    return figure


def write_animation(strip: np.ndarray, path: PathLike, title: str = "") -> None:
    """Write a GIF in which (items, strengths, …) move there and back."""
    if strip.ndim == 3:
        frames = [_vector_frame(strip, step) for step in range(strip.shape[1])]
    else:
        rows = [as_picture(np.concatenate(images, axis=1)) for images in strip.swapaxes(0, 1)]
        zoom = max(1, 112 // rows[0].height)
        frames = [ImageOps.scale(row, zoom, Image.Resampling.NEAREST) for row in rows]
    frames = [_captioned(frame, title) for frame in frames] if title else frames
    # One palette for all is far quicker than one each, and does not flicker.
    ends = np.concatenate([frames[0], frames[-1]])[::3, ::3]
    palette = Image.fromarray(ends).convert("RGB").quantize(255)
    if frames[0].mode != "L":
        frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    with atomic(path) as partial:
        rest = frames[1:] + frames[-2:0:-1]
        frames[0].save(
            partial, save_all=True, append_images=rest, duration=90, loop=0, optimize=False
        )


def _captioned(frame: Image.Image, title: str) -> Image.Image:
    framed = ImageOps.expand(frame, (0, 0, 0, 20), "white")
    font = ImageFont.truetype(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 13)
    ImageDraw.Draw(framed).text((4, frame.height + 2), title, "black", font)
    return framed


def _vector_frame(strip: np.ndarray, step: int) -> Image.Image:
    figure, (axes,) = panels(1, 1, 2.5, 5)
    axes.plot(strip[:, step].T)
    axes.set(xlabel="column", ylabel="value", ylim=(strip.min(), strip.max() + 1e-9))
    figure.savefig(buffer := BytesIO(), format="png", dpi=100)
    return Image.open(buffer).convert("RGB")
