"""Pictures, tables, annotations and model files, and the guard on every write."""
