"""Solvers for the convex problem and for its fixed-rank polish."""
