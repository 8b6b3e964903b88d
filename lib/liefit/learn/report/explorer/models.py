"""Models, in the form that the page's script reads."""

import math
from dataclasses import asdict
from functools import singledispatch
from typing import Any

import numpy as np

from liefit.imaging import filters
from liefit.imaging.fields import HALVINGS
from liefit.learn.families import flow
from liefit.learn.linear.learner import TransformationLearner
from liefit.learn.report.explorer.packing import Packed, numbers
from liefit.learn.warp import backdrop, coordinates, editor, preprocessor, registration
from liefit.learn.warp.fields import LIGHT
from liefit.learn.warp.learner import WarpLearner
from liefit.learn.warp.model import WarpModel


@singledispatch
def learned(learner: Any) -> Packed:
    raise TypeError(f"the explorer cannot show a {type(learner).__name__}")


@learned.register
def warp_model(learner: WarpLearner) -> Packed:
    model = learner.model_
    return {
        "kind": "warp",
        "shape": (*model.item_shape, 1)[:3],
        "lens": asdict(model.editor.preprocessor),
        "fade": numbers(model.editor.fade),
        "fields": _fields(model.editor.fields.values),
        "looks": numbers(model.appearance) if model.appearance.any() else None,
        "reference": _reference(model),
        "backdrop": {
            "pale": backdrop.PALE,
            "plain": backdrop.PLAIN,
            "leastArea": backdrop.LEAST_AREA,
            "outsideCore": [
                round(side * (1 - backdrop.CORE) / 2) for side in model.editor.fade.shape
            ],
            "surrounding": backdrop.SURROUNDING,
            "rim": backdrop.RIM,
            "alike": backdrop.ALIKE,
            "unlike": backdrop.UNLIKE,
        },
        "tints": model.editor.tints,
        "steered": model.steered,
        "halvings": HALVINGS,
        "knee": editor.KNEE,
        "region": editor.REGION,
        "lookFloor": editor.APPEARANCE_FLOOR,
        "contrastRadius": preprocessor.CONTRAST_RADIUS,
        "normalBlur": filters.NORMAL_BLUR,
        "faintEdge": filters.FAINT_EDGE,
    }


@learned.register
def linear_model(learner: TransformationLearner) -> Packed:
    model = learner.model_
    generators = model.generators
    family: Any = generators.family
    shape = model.item_shape
    packed = {
        "kind": "matrix",
        "shape": shape if len(shape) == 1 else (*shape, 1)[:3],
        "rates": model.rates,
        "stride": flow.STRIDE,
        "range": model.value_range if len(shape) > 1 else None,
        "basis": None if generators.basis is None else numbers(generators.basis),
    }
    if family.on_pixels:
        return packed | {"kind": "stencil", "weights": numbers(generators.expanded)}
    if not family.linear:
        kernel = {"anchors": numbers(family.anchors), "width": float(family.width)}
        return packed | kernel | {"weights": numbers(generators.expanded @ family.inverse.T)}
    size = math.prod(shape) if generators.basis is None else len(generators.basis)
    identity = np.eye(size, dtype=generators.coefficients.dtype)
    columns = family.forward(generators.expanded, family.features(identity))
    return packed | {"weights": numbers(columns.transpose(1, 2, 0))}


def _fields(values: np.ndarray) -> list[list[Packed | None]]:
    return [[numbers(plane) if plane.any() else None for plane in field] for field in values]


def _reference(model: WarpModel) -> Packed | None:
    """Pack what finds a photo's coordinates of shape. Only its appearance depends on them."""
    shaping = np.flatnonzero(~model.fitted.used[:, LIGHT])
    if model.reference is None or not len(shaping) or not model.appearance.any():
        return None
    thinning = 1 if math.prod(model.fitted.size) <= coordinates.DIGIT_PIXELS else 2
    return {
        "lens": asdict(model.preprocessor),
        "fields": _fields(model.fitted.values[shaping]),
        "prototypes": numbers(model.reference.prototypes[..., preprocessor.SHAPE], "i1"),
        "templates": numbers(model.reference.templates[..., preprocessor.SHAPE], "i1"),
        "coordinates": numbers(model.reference.coordinates[:, shaping]),
        "centre": model.centre[shaping],
        "unmixing": model.unmixing[shaping].T,
        "tries": [
            coordinates.PROTOTYPES_TRIED // thinning,
            coordinates.TEMPLATES_TRIED // thinning,
        ],
        "sharpness": coordinates.SHARPNESS,
        "ridge": registration.RIDGE,
    }
