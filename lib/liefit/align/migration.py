"""An aligner's file of format 3, which was a tree of its classes' fields, as one of format 4."""

from typing import Any

import numpy as np

from liefit.io.storage import Arrays, Header, prefixed


def from_format_3(old_arrays: Arrays, old_header: Header) -> tuple[Arrays, Header]:
    parts = _plain(old_header["parts"], old_arrays)
    template, fitted, modes = parts["template"], parts["fitted"], parts["modes"]
    arrays = {
        "template.image": parts["image"],
        "search.matrix": template["to_square"],
        "pictures.sizes": fitted["sizes"],
        "pictures.poses": fitted["warps"]["poses"],
        "pictures.velocities": fitted["warps"]["velocities"],
        "pictures.affine_parts": fitted["poses"],
        "pictures.fits": fitted["fits"],
        "pictures.outliers": fitted["outliers"],
    }
    for name in ("weights", "mean", "fields", "shares"):
        arrays[f"modes.{name}"] = modes[name]
    for level, target in enumerate(template["targets"]):
        arrays |= prefixed(f"level{level}", target)
    header = {
        "settings": old_header["settings"],
        "size": template["size"],
        "white": parts["white"],
        "frame_centre": template["frame"]["centre"],
        "frame_sides": template["frame"]["sides"],
        "warp": template["kind"],
        "search_radius": template["unit"],
        "levels": len(template["targets"]),
        "least_fit": template["least_fit"],
        "names": fitted["names"],
        "digests": parts["digests"],
    }
    if template["matcher"]:
        arrays |= prefixed("probes", _probe(template["matcher"]))
        header["probes"] = {"turns": [[0.0, False]], "step": 2 / 392, "tolerance": 0.1}
    else:
        arrays["search.edges"] = template["searched"]
        allowed = [template["allowed"][name] for name in ("degrees", "mirror", "scales")]
        header["search"] = {"usual": allowed, "widest": allowed, "usual_score": 0.0}
    return arrays, header


def _probe(matcher: dict[str, np.ndarray]) -> Arrays:
    """Return a mean map of projected descriptors, over the search's square, as one probe."""
    side = matcher["mean"].shape[1]
    places = (np.indices((side, side)).reshape(2, -1).T + 0.5) * 2 / side - 1
    vectors = matcher["mean"].reshape(-1, side * side).T @ matcher["axes"]
    lengths = np.linalg.norm(vectors, axis=1) + 1e-9
    return {
        "centre": matcher["centre"],
        "places": places[None],
        "vectors": (vectors / lengths[:, None])[None].astype(np.float16),
        "weights": (lengths**3)[None].astype(np.float32),
    }


def _plain(node: Any, arrays: Arrays) -> Any:
    """Return a node of the tree as dictionaries, lists and arrays."""
    match node:
        case {"array": key}:
            return arrays[key]
        case {"class": _, "fields": fields}:
            return _plain(fields, arrays)
        case {"list": items} | {"tuple": items}:
            return [_plain(item, arrays) for item in items]
        case dict():
            return {name: _plain(value, arrays) for name, value in node.items()}
    return node
