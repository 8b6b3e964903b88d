"""A fitted model: its generators, what they do to items, and its file."""
