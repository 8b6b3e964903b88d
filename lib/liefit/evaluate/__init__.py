"""Measures that return tables."""
