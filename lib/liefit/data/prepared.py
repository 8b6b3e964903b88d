"""A dataset as the workflow keeps it: memory-mapped images, training ones first, and a header."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from liefit.backend.streaming import lazy
from liefit.data import storage
from liefit.data.dataset import Dataset, Preparation
from liefit.data.items import Items
from liefit.data.splitting import among


@dataclass(frozen=True)
class Prepared:
    images: np.ndarray  # uint8, or floats
    names: np.ndarray
    labels: np.ndarray  # "" where there is none
    places: np.ndarray  # of each item in its source
    n_train: int
    title: str
    stand_in: bool
    measures: str
    preparation: dict[str, Any]
    metadata: dict[str, list[str]] | None = None
    pairs: np.ndarray | None = None  # (n_pairs, 2), where the user gave them

    @classmethod
    def read(cls, path: storage.PathLike) -> "Prepared":
        arrays, header = storage.read(path)
        del header["format"]
        header.update(arrays)
        return cls(np.load(Path(path).with_name("images.npy"), "r"), **header)

    def write(self, path: storage.PathLike) -> None:
        storage.write_array(Path(path).with_name("images.npy"), self.images)
        arrays = {
            k: v for k, v in vars(self).items() if isinstance(v, np.ndarray) and k != "images"
        }
        header = {k: v for k, v in vars(self).items() if not isinstance(v, np.ndarray)}
        storage.write(path, arrays, header)

    @property
    def item_shape(self) -> tuple[int, ...]:
        return self.images.shape[1:]

    @property
    def training_pairs(self) -> np.ndarray | None:
        return among(self.pairs, np.arange(self.n_train))

    @property
    def held_out_pairs(self) -> np.ndarray | None:
        return among(self.pairs, np.arange(self.n_train, len(self.images)))

    def floats(self, rows: slice | np.ndarray) -> np.ndarray:
        images = np.asarray(self.images[rows])
        return images / np.float32(255) if images.dtype == np.uint8 else np.array(images)

    def training_items(self) -> Items:
        def rows(index: Any) -> np.ndarray:
            images = self.floats(np.arange(self.n_train)[index])
            return images.reshape(len(images), self.images[0].size)

        return Items(lazy(rows, self.n_train), self.item_shape)

    def held_out(self, count: int | None = None) -> np.ndarray:
        return self.floats(slice(self.n_train, count and self.n_train + count))

    def held_out_labels(self, count: int | None = None) -> np.ndarray:
        return self.labels[self.n_train :][:count]


def write_shard(dataset: Dataset, n_held_out: int, images: str, header: str) -> None:
    storage.write_array(images, dataset.images)
    about = {
        "names": dataset.names,
        "labels": dataset.labels,
        "metadata": dataset.metadata,
        "n_held_out": n_held_out,
    }
    storage.write(header, {}, about | {"preparation": asdict(dataset.preparation)})


def read_shard(images: str, header: str) -> tuple[Dataset, int]:
    about = storage.read(header)[1]
    preparation = Preparation(**about["preparation"])
    known = (about["names"], about["labels"], preparation, about.get("metadata"))
    return Dataset(np.load(images, "r"), *known), about["n_held_out"]
