"""The measurements behind the figures."""
