"""The workflow's settings, checked before any job starts. `config.yaml` describes each."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from liefit.data.checked import Checked, Count, Crop, Device, Positive, ReadingOptions, Seed
from liefit.data.files import folder_name, holds_image_files
from liefit.data.sources import SOURCES
from liefit.fitting.settings import Settings
from liefit.pipeline.expansion import expanded
from liefit.sparse.settings import CoderSettings
from liefit.warp.settings import MOST_SIDE, WarpSettings, reading_side

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*$")]
Pixel = Annotated[int, Field(ge=0)]
RESERVED = {"figures", "tables", "logs", "sources", "custom", "cache", "studies"}


def _colour(name: str) -> str:
    from matplotlib.colors import to_hex

    return to_hex(name)


class Reading(ReadingOptions):
    """The options of `read_dataset`."""

    metadata: str | None = None
    max_side: Count | None = 64
    image_shape: Annotated[tuple[Count, ...], Field(min_length=1, max_length=3)] | None = None
    background: Annotated[float, Field(ge=0, le=1)] = 1.0
    skip_unreadable: bool = False
    pairs: str | None = None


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
    """Checked as the kind of fit that it says it is, so that a mistake is reported once."""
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
    out: str | None = None
    estimator: Literal["transformation", "warp", "auto"] = "transformation"
    fit: Settings | WarpSettings
    findings: bool | None = None
    group: str | None = None
    classes: list[str] = Field(default_factory=list)
    names: dict[str, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    colour_by: str | None = None
    colours: list[Annotated[str, AfterValidator(_colour)]] = Field(default_factory=list)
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
    sparse: Sparse | None
    benchmark: Benchmark | None
    # Written by `expanded`: a fit's variants with their values, and each variant's figures.
    sweeps: dict[str, dict[str, str]] = Field(default_factory=dict)
    variants: dict[Name, list[str]] = Field(default_factory=dict)
    left_out: list[str] = Field(default_factory=list)  # what needed an entry that was taken out

    @classmethod
    def read(cls, values: dict[str, Any]) -> "Config":
        values = expanded(values)
        values["estimator"] = _estimator_for(values)
        warp = values["estimator"] == "warp"
        if values.get("max_side") == "auto":
            values["max_side"] = WarpSettings().max_side if warp else Reading().max_side
        try:
            values["fit"] = (WarpSettings if warp else Settings).parse(values.get("fit"))
        except ValueError as error:
            raise ValueError(f"fit: {error}") from None
        config = cls.parse(values)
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
        wanted += [
            ("augmentation.fits", fit, "fits")
            for fit in (self.augmentation.fits if self.augmentation else ())
        ]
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
        if self.pairs and self.sequence:
            raise ValueError("give pairs or sequence, not both")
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
        given = self.fit.model_dump(exclude_unset=True)
        fit: Fit | WarpFit
        if self.estimator == "warp":
            # It takes the crop and the working size itself, and reads more for its looks.
            lens = {"max_side": self.max_side or MOST_SIDE, "crop": self.crop}
            fit = WarpFit.parse(lens | given | {"dataset": "custom", "estimator": "warp"})
            reading |= {"max_side": reading_side(fit), "crop": None, "compact": True}
        else:
            fit = Fit(dataset="custom", **given)
        # An absolute path is never taken for a named source.
        dataset = Dataset.model_construct(source=str(self.own_path), **reading)
        own = {"datasets": {"custom": dataset}, "fits": {self.own_name: fit}, "left_out": []}
        unused = dict.fromkeys(("recovery", "infogan", "sparse", "benchmark", "augmentation"))
        return self.model_copy(update=own | unused | {"figures": {}, "sweeps": {}, "variants": {}})

    @property
    def own_path(self) -> Path | None:
        given = self.images or self.apply_to
        return Path(given).expanduser().resolve() if given else None

    @property
    def own_name(self) -> str:
        return self.name or folder_name(self.images or self.apply_to or "")

    @property
    def own_folder(self) -> Path:
        return Path(self.out or Path(self.results_dir, "custom", self.own_name)).expanduser()

    @property
    def wants_findings(self) -> bool:
        return (
            self.estimator == "warp" or bool(self.out) if self.findings is None else self.findings
        )

    @property
    def data_folder(self) -> Path:
        chosen = os.environ.get("LIEFIT_DATA") if self.data_dir == "data" else None
        return Path(chosen or self.data_dir).expanduser()

    def fits_of(self, figure: Figure) -> list[str]:
        """The figure's own, then the linear ones that its panels ask for."""
        asked = (figure.panels[measure].fit for measure in figure.show if measure in figure.panels)
        others = [
            fit
            for fit in asked
            if fit in self.fits and not self.is_warp(fit) and not self.is_warp(figure.fit)
        ]
        return list(dict.fromkeys([figure.fit, *others]))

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


def _estimator_for(values: dict[str, Any]) -> Any:
    """With "auto", images get a warp. A file of arrays must be opened to tell."""
    if (asked := values.get("estimator", "transformation")) != "auto":
        return asked
    path = Path(str(values.get("images") or ".")).expanduser()
    if holds_image_files(path) or not path.exists():
        return "warp"
    from liefit.data.arrays import read_array

    reading = Reading.parse({key: values.get(key) for key in ("image_shape", "label_column")})
    items = read_array(path, reading.image_shape, reading.label_column).images
    return "warp" if items.ndim > 2 else "transformation"
