"""Functions from tables and arrays to figures."""
