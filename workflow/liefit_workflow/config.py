"""The workflow's settings, checked before any job starts. `config.yaml` describes each."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from liefit.io import storage
from liefit.io.checked import Checked, Count, Crop, Positive
from liefit.io.files import folder_name
from liefit.learn.linear.settings import Settings
from liefit.learn.run.options import Options, Reading
from liefit.learn.warp.settings import WarpSettings
from liefit.sparse.settings import CoderSettings
from pydantic import BeforeValidator, Field, field_validator, model_validator

from liefit_workflow.data.sources import SOURCES
from liefit_workflow.expansion import expanded

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*$")]
Pixel = Annotated[int, Field(ge=0)]
Study = Literal["baselines", "infogan", "usefulness", "normalised", "smile"]
DigitMeasure = Literal["thickness", "slant", "width", "blur", "loop size"]
FaceMeasure = Literal["sharpness", "contrast", "brightness", "smile"]
RESERVED = {"figures", "tables", "logs", "sources", "custom", "cache", "studies"}


class Dataset(Reading):
    source: str
    n_samples: Annotated[int, Field(ge=2)] | None = None
    n_held_out: Annotated[int, Field(ge=2)] | None = None
    crop: tuple[Pixel, Pixel, Pixel, Pixel] | Crop | None = None
    compact: bool = False  # whether 8-bit files are kept as bytes

    @field_validator("source")
    @classmethod
    def _known(cls, source: str) -> str:
        if source not in SOURCES and not Path(source).expanduser().exists():
            raise ValueError(f"should be one of {list(SOURCES)}, or a path that exists")
        return source

    @model_validator(mode="after")
    def _cropped(self) -> Self:
        left, top, right, bottom = self.crop or (0, 0, 1, 1)
        width, height = (178, 218) if self.source == "celeba" else (1, 1)
        if self.crop and self.source in ("mnist", "kannada"):
            raise ValueError("digits are not cropped; a warp fit takes a crop of its own")
        if not (left < right <= width and top < bottom <= height):
            raise ValueError(
                "crop is left, top, right and bottom: shares, or celeba's 178 × 218 pixels"
            )
        return self


class Fit(Settings):
    dataset: Name


class WarpFit(WarpSettings):
    dataset: Name
    estimator: Literal["warp"]


def _either_fit(values: Any) -> Any:
    """Check it as the kind of fit that it says it is, so that a mistake is reported once."""
    if isinstance(values, Fit | WarpFit):
        return values
    warp = isinstance(values, dict) and "estimator" in values
    return (WarpFit if warp else Fit).model_validate(values)


class Panel(Checked):
    """How one measure of a sheet is shown."""

    fit: Name | None = None  # in place of the figure's own, if the config has it
    scale: Positive = 1  # of the figure's strength


class Figure(Checked):
    fit: Name
    kind: Literal["sheet", "thumbnails", "embedding", Study] = "sheet"
    strength: Annotated[Positive, Field(le=50)] = 3
    n_steps: Count = 3
    n_rows: Count = 6
    also: Name | None = None
    held_out: tuple[Pixel, Pixel] | None = None
    show: list[Literal[DigitMeasure, FaceMeasure]] = Field(default_factory=list)
    panels: dict[str, Panel] = Field(default_factory=dict)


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


class Augmentation(Checked):
    fits: list[Name]
    n_labelled: Count
    n_seeds: Count
    n_steps: Count


class Alignment(Checked):
    n_leaves: Annotated[int, Field(ge=5, le=100)]
    n_sources: Count


class Sparse(Checked):
    trials: Count
    slow_trials: Count
    scale: Positive


class Benchmark(Checked):
    fit: Name
    rival: Name
    warp: Name | None = None
    photos: Name | None = None
    repeats: Count
    scale: Positive


class Config(Options):
    data_dir: str
    stand_ins: Literal["allow", "never"]
    mirrors: list[str] | None
    shards: Annotated[Count, Field(le=1000)]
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
    augmentation: Augmentation | None = None
    alignment: Alignment | None = None
    sparse: Sparse | None
    benchmark: Benchmark | None
    # Written by `expanded`: a fit's variants with their values, and each variant's figures.
    sweeps: dict[str, dict[str, str]] = Field(default_factory=dict)
    variants: dict[Name, list[str]] = Field(default_factory=dict)
    left_out: list[str] = Field(default_factory=list)  # what needed an entry that was taken out

    @classmethod
    def read(cls, values: dict[str, Any]) -> Self:
        config = super().read(expanded(values))
        return config._custom_data_only() if config.custom_path else config

    @model_validator(mode="after")
    def _references(self) -> Self:
        wanted = [(f"fits.{n}.dataset", f.dataset, "datasets") for n, f in self.fits.items()]
        for name, figure in self.figures.items():
            wanted += [(f"figures.{name}.fit", figure.fit, "fits")]
            wanted += [(f"figures.{name}.also", figure.also, "datasets")] if figure.also else []
        if self.benchmark:
            wanted += [("benchmark.fit", self.benchmark.fit, "fits")]
            wanted += [("benchmark.rival", self.benchmark.rival, "fits")]
        wanted += [("recovery.dataset", self.recovery.dataset, "datasets")] if self.recovery else []
        augmented = self.augmentation.fits if self.augmentation else []
        wanted += [("augmentation.fits", fit, "fits") for fit in augmented]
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
        if not all(map(self.is_warp, augmented)):
            raise ValueError("augmentation.fits: each must be a warp fit")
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
        n_components = fit.model_dump().get("n_components") or 0
        if dataset.source in ("mnist", "kannada") and n_components > 28 * 28:
            raise ValueError(f"fits.{name}.n_components: an item has only {28 * 28} values")

    def _custom_data_only(self) -> Self:
        no_studies = dict.fromkeys(("recovery", "infogan", "sparse", "benchmark", "augmentation"))
        no_entries: dict[str, Any] = {"left_out": []}
        no_entries |= {name: {} for name in ("datasets", "fits", "figures", "sweeps", "variants")}
        return self.model_copy(update=no_studies | no_entries)

    @property
    def custom_path(self) -> Path | None:
        given = self.images or self.apply_to
        return Path(given).expanduser().resolve() if given else None

    @property
    def custom_name(self) -> str:
        return self.name or folder_name(self.images or self.apply_to or "")

    @property
    def data_folder(self) -> Path:
        chosen = os.environ.get("LIEFIT_DATA") if self.data_dir == "data" else None
        return Path(chosen or self.data_dir).expanduser()

    def fits_of(self, figure: Figure) -> list[str]:
        """Return the figure's own fit, and then the linear ones that its panels ask for."""
        asked = (figure.panels[measure].fit for measure in figure.show if measure in figure.panels)
        linear = (fit for fit in asked if fit in self.fits and not self.is_warp(fit))
        others = [] if self.is_warp(figure.fit) else list(linear)
        return list(dict.fromkeys([figure.fit, *others]))

    def is_warp(self, fit: str) -> bool:
        return isinstance(self.fits[fit], WarpFit)

    def learner(self, fit: str) -> dict[str, Any]:
        """Return all the arguments of a fit's estimator."""
        given = self.fits[fit].model_dump(exclude={"dataset"}, exclude_unset=True)
        given = {"random_state": self.seed} | given
        if given.pop("estimator", None):
            checked = WarpSettings.parse(given).model_dump(exclude={"device"} - set(given))
            return checked | {"estimator": "warp"}
        return Settings.parse(given).model_dump(exclude={"device"} - set(given))


def check_model(path: str, transformation: int) -> None:
    header = storage.read(Path(path).expanduser())[1]
    if header.get("class") not in ("TransformationLearner", "WarpLearner"):
        raise ValueError(f"{path} is not a model of transformations")
    count = len(header.get("names", ())) or header["settings"]["n_transformations"]
    if transformation >= count:
        raise ValueError(f"transformation must be from 0 to {count - 1}, got {transformation}")
