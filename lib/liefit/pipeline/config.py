"""The workflow's settings, checked before any job starts. `config.yaml` describes each."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from liefit.data.sources import SOURCES
from liefit.settings import Checked, Count, Device, Positive, Seed, Settings

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]*$")]
RESERVED = {"figures", "tables", "logs", "sources", "custom", "cache"}


def _spelled_null(value: Any) -> Any:
    """`--config` hands nested values over as text."""
    if isinstance(value, dict):
        return {key: _spelled_null(item) for key, item in value.items()}
    return None if value in ("null", "None", "~") else value


def _without_removed(entries: Any) -> Any:
    """Configs are merged, so null is the only way to take an entry out."""
    if isinstance(entries, dict):
        return {name: entry for name, entry in entries.items() if entry is not None}
    return entries


Removable = BeforeValidator(_without_removed)


class Dataset(Checked):
    source: str
    n_samples: Annotated[int, Field(ge=2)] | None = None

    @field_validator("source")
    @classmethod
    def _known(cls, source: str) -> str:
        if source not in SOURCES:
            raise ValueError(f"should be one of {list(SOURCES)}")
        return source


class Fit(Settings):
    dataset: Name


class Figure(Checked):
    fit: Name
    strength: Annotated[Positive, Field(le=50)] = 3
    n_steps: Count = 3
    n_rows: Count = 6
    also: Name | None = None


class Config(Checked):
    results_dir: str
    data_dir: str
    stand_ins: Literal["allow", "never"]
    mirrors: list[str] | None
    device: Device
    seed: Seed
    n_measured: Annotated[int, Field(ge=2)]
    datasets: Annotated[dict[Name, Dataset], Removable]
    fits: Annotated[dict[Name, Fit], Removable]
    figures: Annotated[dict[Name, Figure], Removable]
    benchmark: "Benchmark"

    @model_validator(mode="before")
    @classmethod
    def _nulls(cls, values: Any) -> Any:
        return _spelled_null(values)

    @model_validator(mode="after")
    def _references(self) -> Self:
        wanted = [(f"fits.{n}.dataset", f.dataset, "datasets") for n, f in self.fits.items()]
        for name, figure in self.figures.items():
            wanted += [(f"figures.{name}.fit", figure.fit, "fits")]
            wanted += [(f"figures.{name}.also", figure.also, "datasets")] if figure.also else []
        wanted += [("benchmark.fit", self.benchmark.fit, "fits")]
        for key, name, section in wanted:
            if name not in (known := list(getattr(self, section))):
                raise ValueError(f"{key}: {name!r} is not among the {section} {known}")
        if taken := RESERVED & {*self.datasets, *self.fits}:
            raise ValueError(f"{taken.pop()!r} names a folder of the results; choose another name")
        for name, fit in self.fits.items():
            self._check_size(name, fit)
        return self

    def _check_size(self, name: str, fit: Fit) -> None:
        n_samples = self.datasets[fit.dataset].n_samples
        if n_samples and n_samples <= fit.n_transformations:
            raise ValueError(f"fits.{name}.n_transformations: needs more than {n_samples} samples")
        if (fit.n_components or 0) > 28 * 28:
            raise ValueError(f"fits.{name}.n_components: an item has only {28 * 28} values")

    @property
    def data_folder(self) -> Path:
        chosen = os.environ.get("LIEFIT_DATA") if self.data_dir == "data" else None
        return Path(chosen or self.data_dir).expanduser()

    def learner(self, fit: str) -> dict[str, Any]:
        """A fit's estimator arguments, with the workflow's seed and device by default."""
        given = self.fits[fit].model_dump(exclude={"dataset"}, exclude_unset=True)
        shared = {"random_state": self.seed, "device": self.device, "verbose": True}
        return Settings.parse(shared | given).model_dump()


class Benchmark(Checked):
    fit: Name
    repeats: Count
