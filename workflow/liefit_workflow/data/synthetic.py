"""Data with known generators."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy.sparse import csr_array

SHIFTS_A_FACE = 60
REACHES = (0.4, 0.3, 0.2)  # the largest strength of each generator of a recipe
TIME_STEP = 0.408


def sinc_derivative(size: int) -> np.ndarray:
    """Return the derivative of a periodic band-limited signal of `size` samples, per sample."""
    lags = np.subtract.outer(np.arange(size), np.arange(size))
    angles = np.pi * np.where(lags == 0, 0.5, lags) / size
    values = np.pi / size * (-1.0) ** lags / (np.sin(angles) if size % 2 else np.tan(angles))
    return np.where(lags == 0, 0, values)


def image_generators(size: int, names: Sequence[str]) -> np.ndarray:
    """Return (K, size², size²) matrices. Strength 1 moves by a pixel, a third of the side out."""
    derivative = sinc_derivative(size)
    identity = np.eye(size)
    across = np.kron(identity, derivative)
    down = np.kron(derivative, identity)
    y, x = (np.indices((size, size)).reshape(2, -1, 1) - (size - 1) / 2) / (size / 3)
    known = {
        "horizontal": across,
        "vertical": down,
        "rotation": y * across - x * down,
        "scaling": x * across + y * down,
        "shear": y * across,
    }
    return np.array([known[name] for name in names])


def small_faces(faces: np.ndarray, size: int) -> np.ndarray:
    """uint8 images as grey squares in [0, 1]."""
    grey = (Image.fromarray(face).convert("L").convert("F") for face in faces)
    return np.array([face.resize((size, size), Image.Resampling.BICUBIC) for face in grey]) / 255


def partnered_bag(
    faces: np.ndarray,
    generators: np.ndarray,
    rng: np.random.Generator,
    reaches: Sequence[float] = REACHES,
) -> np.ndarray:
    """Put each face at distinct whole-pixel shifts, give each of those a partner, and shuffle."""
    size = faces.shape[1]
    shifts = ((face, rng.permutation(size**2)[:SHIFTS_A_FACE]) for face in faces)
    rolled = [np.roll(face, divmod(by, size), (0, 1)) for face, drawn in shifts for by in drawn]
    starts = np.array(rolled, float).reshape(-1, size**2)
    strengths = rng.uniform(-1, 1, (len(starts), len(generators))) * reaches[: len(generators)]
    stacked = csr_array(generators.reshape(-1, size**2))
    term = starts
    ends = starts.copy()
    for order in range(1, 25):  # the exponential's series, to rounding
        tangents = (stacked @ term.T).reshape(len(generators), size**2, -1)
        term = np.einsum("nk,kdn->nd", strengths, tangents) / order
        ends += term
        if np.abs(term).max() < 1e-12:
            break
    return rng.permutation(np.concatenate([starts, ends])).reshape(-1, size, size)


def orbit_bag(faces: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Follow the harder recipe: each face at random horizontal shifts over the whole period."""
    size = faces.shape[1]
    frequencies, modes = np.linalg.eigh(1j * sinc_derivative(size))
    shifts = rng.uniform(0, size, (len(faces), SHIFTS_A_FACE, 1, 1))
    moved = ((faces @ modes.conj())[:, None] * np.exp(-1j * frequencies * shifts)) @ modes.T
    return rng.permutation(moved.real.reshape(-1, size, size))


def petal_curve(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return points of r = 1 + 0.3 cos 5θ, and their (n, 1, 2) tangents."""
    angle = rng.uniform(0, 2 * np.pi, count)
    radius = 1 + 0.3 * np.cos(5 * angle)
    turn = np.exp(1j * angle)
    points = radius * turn
    tangents = (-1.5 * np.sin(5 * angle) + 1j * radius) * turn
    return points[:, None].view(float), tangents[:, None, None].view(float)


def torus(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return points of a torus with radii 1 and 0.4, and their (n, 2, 3) tangents."""
    around, tube = rng.uniform(0, 2 * np.pi, (2, count, 1))
    outward = np.hstack([np.cos(around), np.sin(around), np.zeros_like(around)])
    along = outward[:, [1, 0, 2]] * [-1, 1, 0]
    up = np.array([0, 0, 1])
    points = (1 + 0.4 * np.cos(tube)) * outward + 0.4 * np.sin(tube) * up
    return points, np.stack([along, np.cos(tube) * up - np.sin(tube) * outward], axis=1)


def two_body(n_orbits: int, n_states: int, rng: np.random.Generator) -> np.ndarray:
    """Return (orbits, states, 8) consecutive states (q₁, p₁, q₂, p₂) on circular orbits."""
    radius = rng.uniform(1.5, 3, (n_orbits, 1))
    speed = 1 / (2 * np.sqrt(radius))
    turned = speed / radius * TIME_STEP * np.arange(n_states)
    angle = rng.uniform(0, 2 * np.pi, radius.shape) + turned
    position = radius * np.exp(1j * angle)
    momentum = 1j * speed * np.exp(1j * angle)
    return np.stack([position, momentum, -position, -momentum], axis=-1).view(float)


TWO_BODY_ROTATION = np.kron(np.eye(4), [[0, -1], [1, 0]])
