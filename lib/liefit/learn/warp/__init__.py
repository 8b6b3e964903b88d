"""What is particular to `WarpLearner`: smooth fields of motion, light, thickness and blur."""
