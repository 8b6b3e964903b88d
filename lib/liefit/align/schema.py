"""An aligner as the arrays and the header of its file, which docs/align.md describes.

Every name that a file holds is written out here, so that the classes can change freely.
"""

from typing import Any

import numpy as np

from liefit.align.alignment import Alignment
from liefit.align.congealing import Target
from liefit.align.frames import Frame
from liefit.align.matching import Matcher, Probe
from liefit.align.migration import from_format_3
from liefit.align.model import AlignerModel
from liefit.align.modes import Modes
from liefit.align.search import PoseRange, Search
from liefit.align.settings import AlignerSettings
from liefit.align.template import Template
from liefit.align.warps import Warps
from liefit.io.storage import Arrays, Header

FORMAT = 4


def to_file(model: AlignerModel) -> tuple[Arrays, Header]:
    template, fitted, modes = model.template, model.fitted, model.modes
    arrays = {
        "template.image": model.image,
        "search.matrix": template.to_square,
        "pictures.sizes": fitted.sizes,
        "pictures.square_sizes": fitted.square_sizes,
        "pictures.poses": fitted.warps.poses,
        "pictures.velocities": fitted.warps.velocities,
        "pictures.affine_parts": fitted.poses,
        "pictures.fits": fitted.fits,
        "pictures.outliers": fitted.outliers,
        "modes.weights": modes.weights,
        "modes.mean": modes.mean,
        "modes.fields": modes.fields,
        "modes.shares": modes.shares,
    }
    for level, target in enumerate(template.targets):
        arrays[f"level{level}.mean"] = target.mean
        arrays[f"level{level}.weights"] = target.weights
    settings = model.settings.model_dump(exclude={"features"})
    settings["features"] = None if callable(model.settings.features) else model.settings.features
    header: Header = {
        "settings": settings,
        "size": template.size,
        "white": model.white,
        "frame_centre": template.frame.centre,
        "frame_sides": template.frame.sides,
        "warp": template.kind,
        "search_radius": template.unit,
        "levels": len(template.targets),
        "least_fit": template.least_fit,
        "names": fitted.names,
        "digests": model.digests,
    }
    if isinstance(finder := template.finder, Search):
        arrays["search.edges"] = finder.edges
        header["search"] = {
            "usual": [finder.usual.degrees, finder.usual.mirror, finder.usual.scales],
            "widest": [finder.widest.degrees, finder.widest.mirror, finder.widest.scales],
            "usual_score": finder.usual_score,
        }
    else:
        arrays["probes.centre"] = finder.centre
        arrays["probes.places"] = np.array([probe.places for probe in finder.probes])
        arrays["probes.vectors"] = np.array([probe.vectors for probe in finder.probes])
        arrays["probes.weights"] = np.array([probe.weights for probe in finder.probes])
        header["probes"] = {
            "turns": [[probe.angle, probe.mirrored] for probe in finder.probes],
            "step": finder.step,
            "tolerance": finder.tolerance,
        }
    return arrays, header


def from_file(arrays: Arrays, header: Header) -> AlignerModel:
    if "parts" in header:
        arrays, header = from_format_3(arrays, header)
    template = _template(arrays, header)
    fitted = Alignment(
        warps=Warps(template.frame, arrays["pictures.poses"], arrays["pictures.velocities"]),
        template_size=template.size,
        names=header["names"],
        poses=arrays["pictures.affine_parts"],
        sizes=arrays["pictures.sizes"],
        fits=arrays["pictures.fits"],
        outliers=arrays["pictures.outliers"],
        square_sizes=arrays.get("pictures.square_sizes", arrays["pictures.sizes"]),
    )
    modes = Modes(
        size=template.size,
        frame=template.frame,
        weights=arrays["modes.weights"],
        mean=arrays["modes.mean"],
        fields=arrays["modes.fields"],
        shares=arrays["modes.shares"],
    )
    features = header["settings"]["features"] or _lost_features
    return AlignerModel(
        settings=AlignerSettings.parse(header["settings"] | {"features": features}),
        template=template,
        image=arrays["template.image"],
        white=header["white"],
        fitted=fitted,
        digests=header["digests"],
        modes=modes,
    )


def _template(arrays: Arrays, header: Header) -> Template:
    targets = [
        Target(arrays[f"level{level}.mean"], arrays[f"level{level}.weights"])
        for level in range(header["levels"])
    ]
    return Template(
        size=tuple(header["size"]),
        frame=Frame(tuple(header["frame_centre"]), tuple(header["frame_sides"])),
        kind=header["warp"],
        unit=header["search_radius"],
        to_square=arrays["search.matrix"],
        finder=_search(arrays, header["search"])
        if "search" in header
        else _matcher(arrays, header),
        targets=targets,
        least_fit=header["least_fit"],
    )


def _search(arrays: Arrays, header: Header) -> Search:
    usual, widest = PoseRange(*header["usual"]), PoseRange(*header["widest"])
    return Search(arrays["search.edges"], usual, widest, header["usual_score"])


def _matcher(arrays: Arrays, header: Header) -> Matcher:
    about = header["probes"]
    parts = [arrays["probes.places"], arrays["probes.vectors"], arrays["probes.weights"]]
    probes = [
        Probe(angle, mirrored, places, vectors, weights)
        for (angle, mirrored), places, vectors, weights in zip(about["turns"], *parts, strict=True)
    ]
    return Matcher(arrays["probes.centre"], probes, about["step"], about["tolerance"])


def _lost_features(image: np.ndarray) -> Any:
    raise ValueError(
        "a file cannot hold a function: after loading, set the aligner's features again"
    )
