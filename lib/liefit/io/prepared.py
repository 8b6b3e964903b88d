"""A dataset split for a run, and kept: memory-mapped images, training ones first, and a header."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from liefit.backend.streaming import lazy, subset
from liefit.io import storage
from liefit.io.dataset import Dataset
from liefit.io.items import Items

HELD_OUT = 0.15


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
    aligner: tuple[dict, dict] | None = None  # as in `Dataset`

    @classmethod
    def split(cls, data: Dataset, title: str, limits: dict[str, Any] | None = None) -> "Prepared":
        """Hold some of the user's items out. `limits` are `n_samples` and `n_held_out`."""
        if (count := len(data.names)) < 8:
            raise ValueError(
                f"too few items: {title} has {count}, and 8 are needed; `liefit align` takes 2"
            )
        kept, n_held_out = chosen(count, int(np.clip(HELD_OUT * count, 3, 2000)), limits or {})
        places = shuffled(count, data.pairs)[kept]
        columns = data.metadata or {}
        return cls(
            images=subset(data.images, places),
            names=np.array(data.names)[places],
            labels=np.array(data.labels or [""] * count)[places],
            places=places,
            n_train=len(places) - n_held_out,
            title=title,
            stand_in=False,
            measures="generic",
            preparation=asdict(data.preparation),
            metadata={name: [cells[i] for i in places] for name, cells in columns.items()},
            pairs=among(data.pairs, places),
            aligner=data.aligner,
        )

    @classmethod
    def read(cls, path: storage.PathLike) -> "Prepared":
        arrays, header = storage.read(path)
        del header["format"]
        if header.get("aligner"):
            parts = {name: arrays.pop(name) for name in list(arrays) if "." in name}
            header["aligner"] = (parts, header["aligner"])
        header.update(arrays)
        return cls(np.load(Path(path).with_name("images.npy"), "r"), **header)

    def write(self, path: storage.PathLike) -> None:
        storage.write_array(Path(path).with_name("images.npy"), self.images)
        arrays = {k: v for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        del arrays["images"]
        header = {k: v for k, v in vars(self).items() if not isinstance(v, np.ndarray)}
        if self.aligner:
            arrays |= self.aligner[0]
            header["aligner"] = self.aligner[1]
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

    def examples(self, count: int) -> np.ndarray:
        """Return held-out items, taking each label once before any twice."""
        return self.floats(self.n_train + varied(self.held_out_labels(), count))

    def held_out_labels(self, count: int | None = None) -> np.ndarray:
        return self.labels[self.n_train :][:count]


def chosen(n_items: int, n_apart: int, options: dict[str, Any]) -> tuple[np.ndarray, int]:
    """Return the indices of the items to keep, and how many at their end are held out."""
    n_train = min(n_items - n_apart, options.get("n_samples") or n_items)
    n_held_out = min(n_apart, options.get("n_held_out") or n_apart)
    return np.r_[:n_train, n_items - n_apart : n_items - n_apart + n_held_out], n_held_out


def linked(count: int, pairs: np.ndarray) -> np.ndarray:
    """Return for each item the number of the piece that pairs join it into."""
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(pairs)), pairs.T.astype(np.int32)), (count, count))
    return csgraph.connected_components(graph, directed=False)[1]


def shuffled(count: int, pairs: np.ndarray | None) -> np.ndarray:
    """Return a fixed random order that keeps each piece whole, so that a cut parts few pairs."""
    rng = np.random.default_rng(0)
    if pairs is None:
        return rng.permutation(count)
    pieces = linked(count, pairs)
    first_named = np.full(count, pairs.size)
    np.minimum.at(first_named, pairs.ravel(), np.arange(pairs.size))
    return np.lexsort((first_named, rng.permutation(count)[pieces]))


def among(pairs: np.ndarray | None, kept: np.ndarray) -> np.ndarray | None:
    """Return the pairs with both items among those `kept`, as places in it."""
    if pairs is None:
        return None
    places = np.full(max(pairs.max(initial=0), kept.max(initial=0)) + 1, -1)
    places[kept] = np.arange(len(kept))
    return places[pairs][(places[pairs] >= 0).all(axis=1)]


def varied(labels: np.ndarray, count: int) -> np.ndarray:
    """Return the first `count` indices, taking each label once before any twice."""
    counters: dict[str, Iterator[int]] = defaultdict(itertools.count)
    repeats = [next(counters[label]) for label in labels]
    return np.argsort(repeats, kind="stable")[:count]
