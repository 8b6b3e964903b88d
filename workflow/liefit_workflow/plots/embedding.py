"""Figures 3 and 6: digits at their coordinates."""

import numpy as np
import pandas as pd
from liefit.io.figures import COLOURS, mosaic, panels
from matplotlib.axes import Axes
from matplotlib.figure import Figure

TITLES = {
    "tree": "Algorithm 1: along a spanning tree",
    "graph": "Least squares over the graph",
    "warp": "WarpLearner",
    "pca": "PCA",
}
CELLS = 16
Planes = dict[str, tuple[np.ndarray, pd.DataFrame]]  # a method's coordinates, and its two best rows


def _plane(axes: Axes, method: str, coordinates: np.ndarray, best: pd.DataFrame) -> np.ndarray:
    """Label the axes, and return the points, signed so that each measure grows along its axis."""
    correlations = np.nan_to_num(np.diag(best[best.index]))
    labels = [
        f"coordinate {row.coordinate:.0f}: {measure}, |ρ| {abs(rho):.2f}\n"
        f"(identity explains {row.identity:.0%})"
        for (measure, row), rho in zip(best.iterrows(), correlations, strict=True)
    ]
    axes.set(title=TITLES[method], xlabel=labels[0], ylabel=labels[1])
    return coordinates[:, best.coordinate.astype(int)] * np.where(correlations < 0, -1, 1)


def thumbnails(planes: Planes, images: np.ndarray) -> Figure:
    """Draw in each cell of a grid the image nearest to its centre."""
    figure, axes = panels(1, 2, 4.9)
    for panel, method in zip(axes, planes, strict=False):
        points = _plane(panel, method, *planes[method])
        low, high = np.percentile(points, [0.3, 99.7], axis=0)
        places = (points - low) / (high - low + 1e-12) * CELLS
        grid = np.zeros((CELLS, CELLS, *images.shape[1:]))
        for i in np.argsort(-np.abs(places % 1 - 0.5).sum(axis=1)):
            if ((places[i] >= 0) & (places[i] < CELLS)).all():
                grid[CELLS - 1 - int(places[i, 1]), int(places[i, 0])] = images[i]
        extent = (low[0], high[0], low[1], high[1])
        panel.imshow(mosaic(grid), cmap="gray_r", vmin=0, vmax=1, extent=extent, aspect="auto")
    return figure


def by_label(planes: Planes, labels: np.ndarray, count: int = 1500) -> Figure:
    figure, axes = panels(1, len(planes), 3.8)
    colours = (*COLOURS, "#882255", "#332288")
    for panel, (method, plane) in zip(axes, planes.items(), strict=True):
        points = _plane(panel, method, *plane)[:count]
        for colour, label in zip(colours, np.unique(labels), strict=False):
            members = points[labels[:count] == label]
            panel.scatter(*members.T, s=16, c=colour, marker=f"${label}$", lw=0.2, rasterized=True)
    figure.suptitle("Each held-out digit is drawn as its label")
    return figure
