"""The finished model, and its file."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from liefit.io import storage
from liefit.io.units import white_for, white_of
from liefit.learn.linear.chart import Chart
from liefit.learn.linear.generators import Generators
from liefit.learn.linear.settings import Settings
from liefit.learn.solvers.certificate import Certificate

PLAIN = ("recall", "provenance", "preparation")  # as JSON gives them back


@dataclass(frozen=True)
class Model:
    generators: Generators
    rates: np.ndarray  # (K,) the generators' norms, which set the flow's step
    shares: np.ndarray  # (K,) of the variation that the model explains
    item_shape: tuple[int, ...]
    value_range: tuple[float, float]
    certificate: Certificate | None
    settings: Settings  # of the fit that made it
    reference: Chart | np.ndarray | None  # what `transform` refers to, or the items to make it of
    recall: float  # of the neighbour search
    provenance: storage.Header = field(default_factory=dict)
    preparation: storage.Header | None = None  # how files were made into items

    @cached_property
    def chart(self) -> Chart | None:
        """It is made on first use, since most fits never need one."""
        if isinstance(self.reference, np.ndarray):
            return Chart.from_items(self.generators, self.reference)
        return self.reference

    @property
    def names(self) -> list[str]:
        return [f"transformation {k}" for k in range(len(self.shares))]

    @property
    def kinds(self) -> list[str]:
        return ["linear"] * len(self.shares)

    @property
    def ends(self) -> list[tuple[str, str]]:
        return [("less", "more")] * len(self.shares)

    @property
    def steered(self) -> np.ndarray:
        return np.zeros(len(self.shares), bool)

    @property
    def family(self) -> str:
        return self.generators.family.name

    @property
    def bit_depth(self) -> int | None:
        return (self.preparation or {}).get("bit_depth")

    @property
    def white(self) -> float:
        """The value of white in the training images."""
        return white_for(self.value_range[1], self.bit_depth)

    def white_of(self, images: np.ndarray) -> float:
        return white_of(images, self.white, self.value_range[1] / self.white, self.bit_depth)

    def named(self, names: Mapping[Any, str]) -> "Model":
        """Return the model as it is, since its file keeps no names."""
        return self

    def save(self, path: storage.PathLike) -> None:
        storage.write(path, *self.to_file(), compress=True)
        if self.generators.family.holds_items:
            reason = f"the {self.family} family is made of them"
        elif self.chart and not self.chart.averaged:
            reason = "an earlier release fitted the model. A new fit keeps only averages"
        else:
            return
        warnings.warn(f"This model's file holds training items, since {reason}.", stacklevel=3)

    def to_file(self) -> tuple[storage.Arrays, storage.Header]:
        arrays = self.generators.to_arrays() | {"rates": self.rates, "shares": self.shares}
        if self.chart:
            arrays |= {"chart.items": self.chart.items, "chart.coordinates": self.chart.coordinates}
        header = {name: getattr(self, name) for name in (*PLAIN, "item_shape", "value_range")}
        header |= {"format": 1, "class": "TransformationLearner"}
        header["chart_averaged"] = self.chart is not None and self.chart.averaged
        header["settings"] = self.settings.model_dump(exclude={"checkpoint"})
        header["certificate"] = self.certificate and asdict(self.certificate)
        return arrays, header

    @classmethod
    def from_file(cls, arrays: storage.Arrays, header: storage.Header) -> "Model":
        chart = storage.section("chart", arrays)
        averaged = header.get("chart_averaged", False)
        return cls(
            Generators.from_arrays(arrays),
            arrays["rates"],
            arrays["shares"],
            tuple(header["item_shape"]),
            tuple(header["value_range"]),
            header["certificate"] and Certificate(**header["certificate"]),
            Settings.parse(header["settings"]),
            Chart(chart["items"], chart["coordinates"], averaged) if chart else None,
            **{name: header[name] for name in PLAIN},
        )
