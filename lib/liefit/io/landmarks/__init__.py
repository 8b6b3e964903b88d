"""Files of landmarks. Each format is a module that reads and writes `records.Contents`."""

from liefit.io.landmarks.reading import LandmarkFile, read_landmarks
from liefit.io.landmarks.side import side_table
from liefit.io.landmarks.writing import format_for, landmark_files, write_landmarks

__all__ = [
    "LandmarkFile",
    "format_for",
    "landmark_files",
    "read_landmarks",
    "side_table",
    "write_landmarks",
]
