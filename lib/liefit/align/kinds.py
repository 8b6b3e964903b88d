"""Tells when a collection holds two kinds of thing, for which one template would be wrong."""

from collections.abc import Sequence

import numpy as np

# Two kinds are less alike than the members of either by both of these.
LEAST_GAP = 0.25
MOST_RATIO = 0.7
LEAST_SHARE = 0.15  # of the pictures, in a kind; fewer are outliers
MOST_LISTED = 20


def require_one_kind(likeness: np.ndarray, names: Sequence[str], advice: str) -> None:
    """Refuse pictures whose (n, n) cosines fall into two groups, and list the groups."""
    centring = np.eye(len(likeness)) - 1 / len(likeness)
    first = np.linalg.eigh(centring @ likeness @ centring)[1][:, -1] > 0
    groups = sorted([np.flatnonzero(first), np.flatnonzero(~first)], key=len)
    if len(groups[0]) < max(2, LEAST_SHARE * len(likeness)):
        return
    within = min(
        np.mean(likeness[np.ix_(group, group)], where=~np.eye(len(group), dtype=bool))
        for group in groups
    )
    between = likeness[np.ix_(*groups)].mean()
    if between < min(within - LEAST_GAP, MOST_RATIO * within):
        one, other = (
            listed([names[index] for index in group.tolist()], MOST_LISTED) for group in groups
        )
        raise ValueError(
            "these pictures show two kinds of thing, and one template cannot suit both. "
            f"Align each kind apart.{advice}\n  One kind: {one}\n  The other: {other}"
        )


def listed(words: Sequence[str], most: int = 8) -> str:
    """Join the first few words, and count the rest."""
    text = ", ".join(words[:most])
    return text if len(words) <= most else f"{text} and {len(words) - most} more"
