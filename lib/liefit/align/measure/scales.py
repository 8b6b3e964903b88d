"""The real length of each picture's pixel. One table never mixes two units."""

from dataclasses import dataclass

import numpy as np

from liefit.align.annotate.scales import AGREEMENT
from liefit.align.measure.measured import listed

MILLIMETRES = "mm"
SUSPECT = 4  # a specimen so many times longer or shorter than the median may have a wrong scale


@dataclass(frozen=True)
class Scales:
    lengths: np.ndarray  # (n,), with NaN for a picture that has none while others do
    unit: str
    notes: list[str]


def settled(
    names: np.ndarray, own: np.ndarray, counts: np.ndarray, given: float | None, unit: str
) -> Scales:
    """Combine the pictures' `own` scales, in `unit`, with the one that the user has `given`.

    Only the pictures that `counts` marks have anything to measure.
    """
    lacking = counts & np.isnan(own)
    if lacking.sum() == counts.sum():
        if given:
            return Scales(np.full(len(own), given), MILLIMETRES, ["Sizes are in millimetres."])
        note = "No scale is known, so sizes are in the file's own units. Give --scale or --photos."
        return Scales(np.ones(len(own)), "unscaled", [note])
    stated = own[counts & ~lacking]
    usual = np.median(stated)
    if given and not lacking.any():
        note = f"Sizes are in millimetres, by --scale {given:g}."
        if not np.allclose(stated, given, rtol=1e-3, atol=0):
            note = f"Warning: --scale {given:g} replaces the pictures' own, of about {usual:g}."
        return Scales(np.full(len(own), given), MILLIMETRES, [note])
    words = "millimetres" if unit == MILLIMETRES else "the unit in which SCALE= was set"
    notes = [f"Sizes are in {words}."]
    without = f"{lacking.sum()} of the pictures ({listed(names[lacking])})"
    if given:
        notes.append(f"--scale is taken for {without}, and the others keep their own scales.")
        return Scales(np.where(np.isnan(own), given, own), unit, notes)
    if lacking.any() and np.ptp(stated) <= AGREEMENT * usual:  # as `annotate` does
        notes.append(
            f"Warning: there is no scale for {without}, so that of the others, {usual:g}, is "
            "taken. If it is not theirs, give --scale."
        )
        return Scales(np.where(lacking, usual, own), unit, notes)
    if lacking.any():
        notes.append(
            f"Warning: there is no scale for {without}, so those sizes are left empty. Give it "
            f"with --scale; the others have from {stated.min():g} to {stated.max():g}."
        )
    return Scales(own, unit, notes)


def about_sizes(names: np.ndarray, sizes: np.ndarray) -> list[str]:
    if not (sizes > 0).any():
        return []
    ratios = sizes / np.median(sizes[sizes > 0])
    suspects = (ratios > SUSPECT) | ((ratios > 0) & (ratios < 1 / SUSPECT))
    if not suspects.any():
        return []
    return [
        f"Warning: the size of {listed(names[suspects])} is over {SUSPECT} times the usual, or "
        f"under 1/{SUSPECT} of it; check the scale."
    ]
