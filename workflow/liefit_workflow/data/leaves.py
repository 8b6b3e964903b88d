"""Drawn leaves with exact landmarks: each has its own shape, pose, colour and light."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

SIZE = (300, 400)
ZOOM = 3  # they are drawn larger, and scaled down
VEINS = np.array([0.08, 0.24, 0.42, 0.6])  # where each pair leaves the midrib
ALONG = np.linspace(0, 1, 120)


def leaves(count: int, seed: int, turn: float = 35) -> tuple[list[np.ndarray], np.ndarray]:
    """Draw RGB leaves with (count, 11, 2) landmarks: the stalk's end, base, tip and veins' ends."""
    rng = np.random.default_rng(seed)
    images, points = zip(*(_leaf(rng, turn) for _ in range(count)), strict=True)
    return list(images), np.array(points)


def _leaf(rng: np.random.Generator, turn: float) -> tuple[np.ndarray, np.ndarray]:
    """Places are complex: in the leaf, from 0 at its base to 1 at its tip, and across."""
    width, widest, bend = rng.normal([0.27, 0.72, 0], [0.025, 0.06, 0.12])
    pose = rng.uniform(215, 275) * np.exp(1j * np.radians(rng.uniform(-turn, turn)))
    middle = complex(SIZE[1] / 2, SIZE[0] / 2) + complex(*rng.uniform(-18, 18, 2))

    def placed(along: Any, across: Any) -> np.ndarray:
        half = width * np.sin(np.pi * np.clip(along, 0, 1) ** widest) * (1.15 - 0.4 * along)
        z = middle + pose * (along - 0.43 + 1j * (across * half + bend * (along - 0.5) ** 2))
        return np.stack([z.real, z.imag], axis=-1)

    def drawn(points: np.ndarray) -> list[float]:
        return (ZOOM * (points + 0.5) - 0.5).ravel().tolist()

    paper = rng.normal([236, 231, 220], 6)
    green = rng.normal([72, 122, 52], [20, 12, 9])
    canvas = Image.new("RGB", (ZOOM * SIZE[1], ZOOM * SIZE[0]), _colour(paper))
    pen = ImageDraw.Draw(canvas)
    teeth = 1 + 0.035 * (ALONG * rng.uniform(16, 22) % 1)
    pen.polygon(drawn(np.r_[placed(ALONG, teeth), placed(ALONG, -teeth)[::-1]]), _colour(green))
    pale = _colour(0.55 * green + (95, 100, 60))
    marks = [placed(np.array(along), 0) for along in (-0.15, 0.0, 1.0)]
    for side in (1, -1):
        for start in VEINS + rng.normal(0, 0.012, len(VEINS)):
            vein = placed(start + 0.2 * ALONG**1.4, side * 0.88 * ALONG)
            pen.line(drawn(vein), pale, 2 * ZOOM - 1, "curve")
            marks.append(vein[-1])
    pen.line(drawn(placed(0.97 * ALONG, 0)), pale, 3 * ZOOM - 1, "curve")
    pen.line(drawn(placed(-0.15 * ALONG, 0)), _colour(0.7 * green + (40, 10, 0)), 4 * ZOOM, "curve")
    for spot in rng.uniform(0, ZOOM * np.array(SIZE[::-1]), (5, 2)):
        pen.circle(spot.tolist(), rng.uniform(2, 8), (110, 85, 50))
    light = 1 + np.tensordot(rng.normal(0, 0.12, 2) / SIZE, np.indices(SIZE) - 170, 1)
    light += gaussian_filter(rng.normal(0, 0.2, SIZE), 3) + rng.normal(0, 0.012, SIZE)
    image = np.asarray(canvas.reduce(ZOOM)) * light[..., None]
    return image.clip(0, 255).astype(np.uint8), np.array(marks)


def _colour(values: np.ndarray) -> tuple[int, ...]:
    return tuple(values.clip(0, 255).astype(int).tolist())
