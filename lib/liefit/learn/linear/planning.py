"""What a fit will be and what it will cost, from its settings and sizes alone."""

import math
from typing import Any

import psutil

from liefit.backend import free_gpu_bytes
from liefit.learn.families import FAMILIES, Family
from liefit.learn.families.base import Request
from liefit.learn.linear.settings import Settings
from liefit.learn.solvers.factored import SPARE

MAX_DENSE = 4096  # values of an item; a generator has the square of it
BASE_BYTES = 6e8  # the interpreter, the libraries and one block of work
BASIS_COPIES = 5  # that subspace iteration holds
PAIR_COPIES = 4  # points, differences, features and duals
STRENGTH_COPIES = 8  # that the line search holds


def family_of(settings: Settings, item_shape: tuple[int, ...]) -> type[Family]:
    """Return the family to fit, or raise an error if it does not suit such items."""
    images = len(item_shape) > 1
    solved = (family for family in FAMILIES.values() if settings.solver in family.solvers)
    suited = (family for family in solved if images or not family.on_pixels)
    family = FAMILIES.get(settings.family) or next(suited)
    named = f"family={family.name!r}"
    if family.on_pixels and not images:
        raise ValueError(f"{named} needs images: pass the shape (n, h, w), or image_shape")
    if not family.on_pixels and (settings.n_components or math.prod(item_shape)) > MAX_DENSE:
        raise ValueError(f"{named} takes at most {MAX_DENSE} values; set n_components")
    return family


def request_of(settings: Settings, item_shape: tuple[int, ...]) -> Request:
    return Request(item_shape, settings.n_transformations, settings.n_anchors)


def suggested(n_items: int, item_shape: tuple[int, ...]) -> dict[str, Any]:
    """Suggest settings that suit data of this size."""
    d = math.prod(item_shape)
    count = max(1, min(5, n_items // 20))
    if len(item_shape) > 1:
        slow_search = d > 2000 and n_items > 5000
        return {"n_transformations": count, "n_components": 200 if slow_search else None}
    # K dense matrices need well over K·d pairs, and in d dimensions any d of them explain all.
    kept = max(2, min(100, n_items // (4 * count)))
    count = max(1, min(count, min(d, kept) // 3))
    n_components = kept if kept < d else None
    return {"n_transformations": count, "n_components": n_components, "step": "midpoint"}


def fit_cost(settings: Settings, n_items: int, item_shape: tuple[int, ...]) -> tuple[float, float]:
    """Estimate the bytes that must stay in memory, and the flops of one pass over the pairs."""
    family = family_of(settings, item_shape)
    d = math.prod(item_shape)
    seen = d if family.on_pixels else settings.n_components or d
    n_pairs = n_items * (1 if settings.n_neighbors == "auto" else int(settings.n_neighbors))
    cost = family.cost(seen, n_pairs, request_of(settings, item_shape))
    rank = settings.n_transformations + SPARE
    projection = BASIS_COPIES * d * (settings.n_components or 0)
    values = rank * (cost.per_rank + STRENGTH_COPIES * n_pairs) + cost.fixed + projection
    return BASE_BYTES + 4 * values, 4 * n_pairs * rank * cost.generator


def require_room(
    settings: Settings, n_items: int, item_shape: tuple[int, ...], room: float | None = None
) -> None:
    """Refuse a fit that memory cannot hold, before any long step."""
    needed = fit_cost(settings, n_items, item_shape)[0]
    room = room or psutil.virtual_memory().total
    if needed > room:
        on_pixels = family_of(settings, item_shape).on_pixels
        raise ValueError(
            f"this fit needs about {needed / 1e9:.1f} GB, and there are {room / 1e9:.1f}; lower "
            f"n_transformations or {'the size of the images' if on_pixels else 'n_components'}"
        )


def require_gpu_room(
    settings: Settings, n_items: int, n_pairs: int, item_shape: tuple[int, ...]
) -> None:
    """Refuse a fit that the GPU cannot hold. It must hold the items and the pairs whole."""
    on_pixels = family_of(settings, item_shape).on_pixels
    seen = math.prod(item_shape) if on_pixels else settings.n_components or math.prod(item_shape)
    held = 4 * seen * (n_items + PAIR_COPIES * n_pairs)
    solver_bytes = fit_cost(settings, n_items, item_shape)[0] - BASE_BYTES
    require_gpu_bytes(held + solver_bytes, settings.device)


def require_gpu_bytes(needed: float, device: str) -> None:
    if (room := free_gpu_bytes(device)) is not None and needed > room:
        raise ValueError(
            f"this fit needs about {needed / 1e9:.1f} GB on the GPU, which has {room / 1e9:.1f}; "
            "use fewer or smaller items, or set device to 'cpu'"
        )
