"""Sizes and shapes from landmarks or masks, and whether they differ between groups."""
