"""The finished model, and its file."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from pydantic import BaseModel

from liefit.data import storage
from liefit.model.coordinates import Chart
from liefit.model.generators import Generators
from liefit.solvers.certificate import Certificate


class Recorded(BaseModel, extra="allow"):
    """A file's settings, as they stand in it."""


@dataclass(frozen=True)
class Model:
    generators: Generators
    rates: np.ndarray  # (K,) the generators' norms, which set the flow's step
    shares: np.ndarray  # (K,) of the variation that the model explains
    item_shape: tuple[int, ...]
    value_range: tuple[float, float]
    certificate: Certificate | None
    settings: Any  # of the fit that made it
    chart: Chart | None  # the training items that `transform` refers to
    recall: float  # of the neighbour search
    provenance: storage.Header = field(default_factory=dict)
    preparation: storage.Header | None = None  # how files were made into items

    def save(self, path: storage.PathLike) -> None:
        arrays = self.generators.to_arrays() | {"rates": self.rates, "shares": self.shares}
        if self.chart:
            arrays |= {"chart.items": self.chart.items, "chart.coordinates": self.chart.coordinates}
        header = {
            "class": "TransformationLearner",
            "settings": self.settings.model_dump(exclude={"checkpoint"}),
            "item_shape": self.item_shape,
            "value_range": self.value_range,
            "certificate": self.certificate and asdict(self.certificate),
            "recall": self.recall,
            "provenance": self.provenance,
            "preparation": self.preparation,
        }
        storage.write(path, arrays, header, compress=True)

    @classmethod
    def from_file(
        cls,
        arrays: storage.Arrays,
        header: storage.Header,
        parse: Callable[[Any], Any] = Recorded.model_validate,
    ) -> "Model":
        generators = Generators.from_arrays(arrays)
        chart = storage.section("chart", arrays)
        return cls(
            generators,
            arrays["rates"],
            arrays["shares"],
            tuple(header["item_shape"]),
            tuple(header["value_range"]),
            header["certificate"] and Certificate(**header["certificate"]),
            parse(header["settings"]),
            Chart(generators, chart["items"], chart["coordinates"]) if chart else None,
            header["recall"],
            header["provenance"],
            header["preparation"],
        )
