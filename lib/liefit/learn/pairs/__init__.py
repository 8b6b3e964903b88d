"""Projection, neighbours, and the pairs taken from them."""
