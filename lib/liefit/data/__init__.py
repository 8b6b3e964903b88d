"""Named sources, users' files and synthetic sets."""
