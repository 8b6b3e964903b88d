"""What to tell a person about proposed landmarks or masks, with any failure first."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from liefit.align.annotate.checking import Proposals
from liefit.align.annotate.masks import MaskProposals
from liefit.align.annotate.missing import mean_known
from liefit.align.kinds import listed

N_NEXT = 5  # pictures that are named as worth annotating
MOST_LANDMARKS = 20  # whose misses are printed


def warnings_about(proposals: Proposals | MaskProposals, names: Sequence[str]) -> list[str]:
    lines = []
    if proposals.failure:
        lines.append(
            f"The annotation has failed: {proposals.failure}. Do not use these proposals as they "
            f"are. Annotate more pictures, starting with {_next(proposals, names)}, and run again. "
            "If the pictures show several kinds of thing, do each kind apart."
        )
    if proposals.lost:
        lines.append(
            "The annotated thing was not found in these pictures, which are left empty: "
            f"{listed([names[index] for index in proposals.lost])}."
        )
    if proposals.unlike:
        lines.append(
            "These annotated pictures are unlike the others, so their annotations were kept but "
            f"not carried: {listed([names[index] for index in proposals.unlike])}."
        )
    return lines


def about_points(proposals: Proposals, names: Sequence[str], titles: Sequence[str]) -> list[str]:
    """Return the closing words, whose last is the expected miss."""
    lines = []
    if len(table := left_out_table(proposals, titles)):
        worst = table.nlargest(MOST_LANDMARKS, "miss_percent").sort_index()
        lines.append(
            "Leaving out each annotated picture in turn, the landmarks miss by this much, in per "
            "cent of the thing's length. The bias is the part that points the same way each time.\n"
            + worst[["point", "miss_percent", "bias_percent"]]
            .rename(columns={"miss_percent": "miss", "bias_percent": "bias"})
            .to_string(index=False, float_format="%.1f")
        )
    if not proposals.proposed.any():
        return lines
    lines.append(
        f"{proposals.to_check.sum()} points are marked for checking. It would help most to "
        f"annotate these next: {_next(proposals, names)}."
    )
    pixels = proposals.errors[proposals.proposed].mean()
    lines.append(
        f"The expected miss is {proposals.expected_miss:.2%} of the thing's length, or "
        f"{pixels:.1f} pixels."
        + (" It may be far more, since the run failed." if proposals.failure else "")
    )
    return lines


def about_masks(proposals: MaskProposals, names: Sequence[str]) -> list[str]:
    lines = []
    if scores := list(proposals.left_out.values()):
        lines.append(
            f"Leaving out each annotated picture in turn, its mask's Dice is {np.mean(scores):.2f}."
        )
    if proposals.others:
        lines.append(f"It would help most to annotate these next: {_next(proposals, names)}.")
    return [*lines, f"The expected Dice is {proposals.expected_dice:.2f}, where 1 is perfect."]


def left_out_table(proposals: Proposals, titles: Sequence[str]) -> pd.DataFrame:
    """Return each landmark's mean miss and bias over the annotated pictures that were left out."""
    if not proposals.left_out:
        return pd.DataFrame()
    misses = 100 * np.array(list(proposals.left_out.values()))
    bias = mean_known(misses)
    pixels = np.linalg.norm(misses, axis=2) * proposals.sides[list(proposals.left_out), None] / 100
    table = pd.DataFrame(
        {
            "point": titles,
            "n_pictures": np.isfinite(pixels).sum(axis=0),
            "miss_pixels": mean_known(pixels),
            "miss_percent": mean_known(np.linalg.norm(misses, axis=2)),
            "bias_percent": np.linalg.norm(bias, axis=1),
            "bias_x_percent": bias[:, 0],
            "bias_y_percent": bias[:, 1],
        }
    )
    return table[table.n_pictures > 0]


def _next(proposals: Proposals | MaskProposals, names: Sequence[str]) -> str:
    return ", ".join(names[index] for index in proposals.worst_first[:N_NEXT])
