"""Joint alignment of a small collection: a template, and each picture's pose and warp."""
