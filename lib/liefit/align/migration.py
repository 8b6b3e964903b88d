"""An aligner's file of format 3, which was a tree of its classes' fields, as one of format 4."""

from typing import Any

from liefit.io.storage import Arrays, Header, prefixed


def from_format_3(old_arrays: Arrays, old_header: Header) -> tuple[Arrays, Header]:
    parts = _plain(old_header["parts"], old_arrays)
    template, fitted, modes = parts["template"], parts["fitted"], parts["modes"]
    arrays = {
        "template.image": parts["image"],
        "search.matrix": template["to_square"],
        "search.edges": template["searched"],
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
    if template["matcher"]:
        arrays |= prefixed("descriptors", template["matcher"])
    header = {
        "settings": old_header["settings"],
        "size": template["size"],
        "white": parts["white"],
        "frame_centre": template["frame"]["centre"],
        "frame_sides": template["frame"]["sides"],
        "warp": template["kind"],
        "search_degrees": template["allowed"]["degrees"],
        "search_mirror": template["allowed"]["mirror"],
        "search_scales": template["allowed"]["scales"],
        "search_radius": template["unit"],
        "levels": len(template["targets"]),
        "least_fit": template["least_fit"],
        "names": fitted["names"],
        "digests": parts["digests"],
    }
    return arrays, header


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
