"""What a fit will be and what it will cost, from its settings and sizes alone."""

import math
from typing import Any

import psutil

from liefit.settings import Settings

MAX_DENSE = 4096  # values of an item; a generator has the square of it
BASE_BYTES = 6e8  # the interpreter, the libraries and one block of work


def family_name(settings: Settings, item_shape: tuple[int, ...]) -> str:
    """The family to fit, or an error if it does not suit such items."""
    name = settings.family
    if name == "auto" and settings.solver == "adagrad":
        name = "sampled"
    elif name == "auto":
        name = "local" if len(item_shape) > 1 else "dense"
    if name == "local" and len(item_shape) == 1:
        raise ValueError("family='local' needs images: pass the shape (n, h, w), or image_shape")
    size = settings.n_components or math.prod(item_shape)
    if name != "local" and size > MAX_DENSE:
        raise ValueError(f"family={name!r} takes at most {MAX_DENSE} values; set n_components")
    return name


def suggested(n_items: int, item_shape: tuple[int, ...]) -> dict[str, Any]:
    """Settings that suit data of this size."""
    d = math.prod(item_shape)
    count = max(1, min(5, n_items // 20))
    if len(item_shape) > 1:
        slow_search = d > 2000 and n_items > 5000
        return {"n_transformations": count, "n_components": 200 if slow_search else None}
    # K dense matrices need well over K·d pairs, and in d dimensions any d of them explain all.
    kept = max(2, min(100, n_items // (4 * count)))
    count = max(1, min(count, min(d, kept) // 3))
    return {
        "n_transformations": count,
        "n_components": kept if kept < d else None,
        "step": "midpoint",
    }


def n_anchors(family: str, settings: Settings, n_pairs: int) -> int:
    default = max(2, min(200, n_pairs // 8)) if family == "kernel" else 2000
    return min(n_pairs, max(settings.n_transformations, settings.n_anchors or default))


def fit_cost(settings: Settings, n_items: int, item_shape: tuple[int, ...]) -> tuple[float, float]:
    """About the bytes that cannot be paged out, and the flops of one pass over the pairs."""
    name = family_name(settings, item_shape)
    rank = settings.n_transformations + 3
    d = math.prod(item_shape)
    m = d if name == "local" else settings.n_components or d
    n_pairs = n_items * (1 if settings.n_neighbors == "auto" else int(settings.n_neighbors))
    r = n_anchors(name, settings, n_pairs)
    generator = {"local": 9 * d, "kernel": m * r}.get(name, m * m)
    # L-BFGS keeps 16 copies of the coefficients, and Lanczos 14 and its temporaries.
    copies = 8 * generator + 2 * m * r + 30 * r if name == "sampled" else 30 * generator
    fixed = 5 * d * (settings.n_components or 0) + (81 * 8 + 2048) * d * (name == "local")
    return BASE_BYTES + 4 * (rank * (copies + 8 * n_pairs) + fixed), 4 * n_pairs * rank * generator


def require_room(
    settings: Settings, n_items: int, item_shape: tuple[int, ...], room: float | None = None
) -> None:
    """Refuse a fit that memory cannot hold, before any long step."""
    needed = fit_cost(settings, n_items, item_shape)[0]
    room = room or psutil.virtual_memory().total
    if needed > room:
        local = family_name(settings, item_shape) == "local"
        raise ValueError(
            f"this fit needs about {needed / 1e9:.1f} GB, and there are {room / 1e9:.1f}; lower "
            f"n_transformations or {'the size of the images' if local else 'n_components'}"
        )
