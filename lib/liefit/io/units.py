"""The units that images come in: the value of full brightness, and lengths."""

import numpy as np

WHITES = (1.0, 255.0, 65535.0)
DEPTHS = (8, 10, 12, 14, 16)  # that cameras store in 16-bit files
OVERSHOOT = 1.5  # that noise and resizing may leave
BRIGHTER = 8  # so many times brighter than any training image is other units, not a bright image
MILLIMETRES = {  # in each unit, as ImageJ and OME spell them
    **dict.fromkeys(["nm", "nanometer", "nanometre"], 1e-6),
    **dict.fromkeys(["µm", "μm", r"\u00b5m", "um", "micron", "microns", "micrometer"], 1e-3),
    **dict.fromkeys(["mm", "millimeter", "millimetre"], 1.0),
    **dict.fromkeys(["cm", "centimeter", "centimetre"], 10.0),
    **dict.fromkeys(["m", "meter", "metre"], 1000.0),
}


def white_of_type(dtype: np.dtype) -> int:
    """Return the largest 8-bit or 16-bit value, or 1 for a type that does not say."""
    return {"u1": 255, "u2": 65535}.get(dtype.str[1:], 1)


def at_depth(white: int, bit_depth: int | None) -> int:
    """A camera may use only `bit_depth` of its 16 bits."""
    return 2**bit_depth - 1 if white == 65535 and bit_depth else white


def depth_for(brightest: int) -> int:
    """Return the fewest bits that hold the brightest value of some 16-bit images."""
    return next(depth for depth in DEPTHS if depth >= brightest.bit_length())


def white_for(brightest: float, bit_depth: int | None = None) -> float:
    """Return the white of a whole training set, from its brightest value."""
    if bit_depth and brightest > OVERSHOOT:
        return at_depth(65535, bit_depth)
    return next((white for white in WHITES if brightest <= OVERSHOOT * white), WHITES[-1])


def white_of(
    images: np.ndarray, trained_white: float, trained_peak: float, bit_depth: int | None = None
) -> float:
    """Return the white of new images: what their type says, or else the model's if that can be.

    `trained_peak` is the brightest training value, as a share of its white.
    """
    if (white := white_of_type(images.dtype)) == 65535:
        return at_depth(white, bit_depth)
    brightest = float(images.max())
    if white == 255:
        return 1.0 if brightest <= 1 and trained_white == 1 else white  # or they are binary
    most = max(1, BRIGHTER * trained_peak)
    if brightest <= (most if trained_white == 1 else OVERSHOOT):
        return 1.0
    white = at_depth(65535, bit_depth) if (bit_depth or 16) < 16 else max(int(trained_white), 255)
    return white if brightest <= most * white else WHITES[-1]
