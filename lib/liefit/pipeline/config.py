"""The workflow's settings, checked before any job starts. `config.yaml` describes each."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from liefit.data.checked import Checked, Count, Device, Positive, Seed
from liefit.data.sources import SOURCES
from liefit.fitting.settings import Settings
from liefit.pipeline.expansion import expanded
from liefit.sparse.settings import CoderSettings
from liefit.warp.settings import WarpSettings

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*$")]
Pixel = Annotated[int, Field(ge=0)]
RESERVED = {"figures", "tables", "logs", "sources", "custom", "cache", "studies"}


class Reading(Checked):
    """The options of `read_dataset`."""

    metadata: str | None = None
    max_side: Count | None = 64
    image_shape: Annotated[tuple[Count, ...], Field(min_length=1, max_length=3)] | None = None
    background: Annotated[float, Field(ge=0, le=1)] = 1.0
    skip_unreadable: bool = False


class Dataset(Reading):
    source: str
    n_samples: Annotated[int, Field(ge=2)] | None = None
    n_held_out: Annotated[int, Field(ge=2)] | None = None
    crop: tuple[Pixel, Pixel, Pixel, Pixel] | None = None

    @field_validator("source")
    @classmethod
    def _known(cls, source: str) -> str:
        if source not in SOURCES and not Path(source).expanduser().exists():
            raise ValueError(f"should be one of {list(SOURCES)}, or a path that exists")
        return source

    @model_validator(mode="after")
    def _cropped(self) -> Self:
        left, top, right, bottom = self.crop or (0, 0, 1, 1)
        if self.crop and not (
            self.source == "celeba" and left < right <= 178 and top < bottom <= 218
        ):
            raise ValueError("crop is left, top, right and bottom, within celeba's 178 × 218")
        return self


class Fit(Settings):
    dataset: Name


class WarpFit(WarpSettings):
    dataset: Name
    estimator: Literal["warp"]


def _either_fit(values: Any) -> Any:
    """Checked as the kind of fit that it says it is, so that a mistake is reported once."""
    if isinstance(values, Fit | WarpFit):
        return values
    warp = isinstance(values, dict) and "estimator" in values
    return (WarpFit if warp else Fit).model_validate(values)


class Figure(Checked):
    fit: Name
    kind: Literal[
        "sheet",
        "thumbnails",
        "embedding",
        "baselines",
        "infogan",
        "usefulness",
        "normalised",
        "smile",
    ] = "sheet"
    strength: Annotated[Positive, Field(le=50)] = 3
    n_steps: Count = 3
    n_rows: Count = 6
    also: Name | None = None
    held_out: tuple[Pixel, Pixel] | None = None
    show: list[
        Literal[
            "thickness",
            "slant",
            "width",
            "blur",
            "loop size",
            "sharpness",
            "contrast",
            "brightness",
            "smile",
        ]
    ] = Field(default_factory=list)


class Recovery(Checked):
    dataset: Name
    n_subsets: Count
    n_faces: Annotated[int, Field(ge=4)]
    size: Annotated[int, Field(ge=8, le=64)]


class InfoGan(Checked):
    n_seeds: Count
    n_steps: Count


class Usefulness(Checked):
    n_labelled: Count
    n_variations: Count
    n_seeds: Count


class Sparse(Checked):
    trials: Count
    slow_trials: Count
    scale: Positive


class Benchmark(Checked):
    fit: Name
    rival: Name
    repeats: Count
    scale: Positive


class Config(Reading):
    results_dir: str
    data_dir: str
    stand_ins: Literal["allow", "never"]
    mirrors: list[str] | None
    device: Device
    seed: Seed
    shards: Annotated[Count, Field(le=1000)]
    n_measured: Annotated[int, Field(ge=2)]
    images: str | None
    name: Annotated[str, Field(pattern=r"^\w[\w .-]*$")] | None
    fit: Settings
    dictionary: CoderSettings | None
    apply_to: str | None
    model: str | None
    transformation: Annotated[int, Field(ge=0)]
    strength: Annotated[float, Field(ge=-50, le=50)]
    datasets: dict[Name, Dataset]
    fits: dict[Name, Annotated[Fit | WarpFit, BeforeValidator(_either_fit)]]
    figures: dict[Name, Figure]
    recovery: Recovery | None
    infogan: InfoGan | None
    usefulness: Usefulness
    sparse: Sparse | None
    benchmark: Benchmark | None
    sweeps: dict[str, dict[str, str]] = Field(
        default_factory=dict
    )  # a fit's variants, with their values
    left_out: list[str] = Field(default_factory=list)  # what needed an entry that was taken out

    @classmethod
    def read(cls, values: dict[str, Any]) -> "Config":
        config = cls.parse(expanded(values))
        return config._own_data_only() if config.own_path else config

    @model_validator(mode="after")
    def _references(self) -> Self:
        wanted = [(f"fits.{n}.dataset", f.dataset, "datasets") for n, f in self.fits.items()]
        for name, figure in self.figures.items():
            wanted += [(f"figures.{name}.fit", figure.fit, "fits")]
            wanted += [(f"figures.{name}.also", figure.also, "datasets")] if figure.also else []
        if self.benchmark:
            wanted += [
                (f"benchmark.{key}", getattr(self.benchmark, key), "fits")
                for key in ("fit", "rival")
            ]
        wanted += [("recovery.dataset", self.recovery.dataset, "datasets")] if self.recovery else []
        for key, name, section in wanted:
            if name not in (known := list(getattr(self, section))):
                raise ValueError(f"{key}: {name!r} is not among the {section} {known}")
        if taken := RESERVED & {*self.datasets, *self.fits}:
            raise ValueError(f"{taken.pop()!r} names a folder of the results; choose another name")
        for name, fit in self.fits.items():
            self._check_size(name, fit)
        for name, figure in self.figures.items():
            if figure.kind in ("normalised", "smile") and not self.is_warp(figure.fit):
                raise ValueError(f"figures.{name}: the kind {figure.kind!r} needs a warp fit")
        if self.apply_to and bool(self.images) == bool(self.model):
            raise ValueError("apply_to needs either images, to fit a model to, or a saved model")
        if self.model and not self.apply_to:
            raise ValueError("model needs apply_to, the images to move with it")
        return self

    def _check_size(self, name: str, fit: Fit | WarpFit) -> None:
        dataset = self.datasets[fit.dataset]
        if dataset.n_samples and dataset.n_samples <= fit.n_transformations:
            raise ValueError(
                f"fits.{name}.n_transformations: needs more than {dataset.n_samples} samples"
            )
        if (
            dataset.source in ("mnist", "kannada")
            and (getattr(fit, "n_components", 0) or 0) > 28 * 28
        ):
            raise ValueError(f"fits.{name}.n_components: an item has only {28 * 28} values")

    def _own_data_only(self) -> "Config":
        reading = self.model_dump(include=set(Reading.model_fields))
        # An absolute path is never taken for a named source.
        dataset = Dataset.model_construct(source=str(self.own_path), **reading)
        fit = Fit(dataset="custom", **self.fit.model_dump(exclude_unset=True))
        own = {"datasets": {"custom": dataset}, "fits": {self.own_name: fit}, "left_out": []}
        unused = dict.fromkeys(("recovery", "infogan", "sparse", "benchmark"))
        return self.model_copy(update=own | unused | {"figures": {}, "sweeps": {}})

    @property
    def own_path(self) -> Path | None:
        given = self.images or self.apply_to
        return Path(given).expanduser().resolve() if given else None

    @property
    def own_name(self) -> str:
        return self.name or folder_name(self.images or self.apply_to or "")

    @property
    def data_folder(self) -> Path:
        chosen = os.environ.get("LIEFIT_DATA") if self.data_dir == "data" else None
        return Path(chosen or self.data_dir).expanduser()

    def is_warp(self, fit: str) -> bool:
        return isinstance(self.fits[fit], WarpFit)

    def learner(self, fit: str) -> dict[str, Any]:
        """A fit's estimator arguments. For own data only those given, the size deciding others."""
        given = {"random_state": self.seed} | self.fits[fit].model_dump(
            exclude={"dataset"}, exclude_unset=True
        )
        if self.own_path:
            return given
        if given.pop("estimator", None):
            checked = WarpSettings.parse(given).model_dump(exclude={"device"} - set(given))
            return checked | {"estimator": "warp"}
        return Settings.parse(given).model_dump(exclude={"device"} - set(given))


def folder_name(path: str) -> str:
    """A path's last part, less its suffix and what Snakemake or a shell would take for syntax."""
    place = Path(os.path.abspath(Path(path).expanduser()))
    return (
        re.sub(r"[^\w .-]", "_", place.name if place.is_dir() else place.stem).strip(" .") or "data"
    )
