"""A dataset as the workflow keeps it: memory-mapped images, training ones first, and a header."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from liefit import storage
from liefit.items import Items, as_items


@dataclass(frozen=True)
class Prepared:
    images: np.ndarray  # uint8, or floats
    labels: np.ndarray
    n_train: int
    title: str
    stand_in: bool
    measures: str

    @classmethod
    def read(cls, path: storage.PathLike) -> "Prepared":
        arrays, header = storage.read(path)
        del header["format"]
        return cls(np.load(Path(path).with_name("images.npy"), "r"), arrays["labels"], **header)

    def write(self, path: storage.PathLike) -> None:
        with storage.atomic(Path(path).with_name("images.npy")) as partial:
            np.save(partial, self.images)
        header = {k: v for k, v in vars(self).items() if not isinstance(v, np.ndarray)}
        storage.write(path, {"labels": self.labels}, header)

    def floats(self, rows: slice | np.ndarray) -> np.ndarray:
        images = self.images[rows]
        return images / np.float32(255) if images.dtype == np.uint8 else np.array(images)

    def training_items(self) -> Items:
        return as_items(self.floats(slice(self.n_train)))

    def held_out(self, count: int | None = None) -> np.ndarray:
        return self.floats(slice(self.n_train, count and self.n_train + count))

    def held_out_labels(self, count: int | None = None) -> np.ndarray:
        return self.labels[self.n_train :][:count]
