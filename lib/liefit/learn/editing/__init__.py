"""Users' files, moved by a model and written again as they were."""
