"""Linear transformations, as in the paper. `stages` has the steps of a fit in order."""
