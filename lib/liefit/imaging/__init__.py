"""Resampling, filters and smooth fields, on any device."""
