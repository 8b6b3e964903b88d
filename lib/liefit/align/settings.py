"""The arguments of `Aligner`, checked."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from liefit.imaging.weights import MODEL
from liefit.io.checked import Checked, Crop, Device, RandomState


class AlignerSettings(Checked):
    """See `Aligner` for what each means."""

    warp: Literal["shift", "rigid", "similarity", "affine", "smooth"] = "smooth"
    rotation: Literal["auto"] | Annotated[float, Field(ge=0, le=180)] = "auto"
    mirror: bool | Literal["auto"] = "auto"
    features: Literal["auto", "edges", "pretrained"] | Callable[[np.ndarray], Any] = "auto"
    crop: Crop | None = None
    device: Device = "auto"
    random_state: RandomState = 0
    weights: Annotated[str, BeforeValidator(str)] = MODEL
