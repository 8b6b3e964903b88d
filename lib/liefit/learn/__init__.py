"""The paper: continuous transformations, learned from pairs of similar pictures."""
