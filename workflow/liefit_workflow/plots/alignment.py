"""The README's picture: one picture annotated, and all the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from liefit.io.figures import COLOURS, panels, show
from matplotlib.figure import Figure

N_SHOWN = 5
DOTS: dict[str, Any] = {"s": 26, "edgecolors": "white", "linewidths": 0.9}


def carried(images: Sequence[np.ndarray], points: np.ndarray, aligner: Any) -> Figure:
    figure, axes = panels(2, N_SHOWN, 3.45, 10)
    above, below = axes.reshape(2, -1)
    aligned = aligner.alignment_[1 : N_SHOWN - 1].to_template(images[1 : N_SHOWN - 1])
    for index, panel in enumerate(above):
        show(panel, images[index] / 255)
        panel.scatter(*points[index].T, c=COLOURS[index == 0], **DOTS)
        panel.set_title("Carried" if index else "Annotated", size=10)
    shown = [np.mean(images, axis=0), *aligned, aligner.template_]
    titles = [
        f"The plain mean of {len(images)}",
        *["Aligned"] * len(aligned),
        "The template",
    ]
    for panel, image, title in zip(below, shown, titles, strict=True):
        show(panel, image / 255)
        panel.set_title(title, size=10)
    return figure
