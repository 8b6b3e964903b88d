"""The options of a run, checked. `config.yaml` describes each."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from liefit.imaging.weights import MODEL
from liefit.io.arrays import read_array
from liefit.io.checked import Count, Device, ReadingOptions, Seed
from liefit.io.dataset import Dataset
from liefit.io.files import folder_name, holds_image_files
from liefit.io.reading import read_part
from liefit.io.storage import PathLike
from liefit.learn.linear.settings import Settings
from liefit.learn.warp.settings import MOST_SIDE, WarpSettings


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
    align: bool | Literal["auto"] = False
    weights: str = MODEL

    @model_validator(mode="after")
    def _paired_once(self) -> Self:
        if self.pairs and self.sequence:
            raise ValueError("give pairs or sequence, not both")
        return self


class Options(Reading):
    align: bool | Literal["auto"] = "auto"
    results_dir: str = "results"
    device: Device = "auto"
    seed: Seed = 0
    n_measured: Annotated[int, Field(ge=2)] = 1000
    images: str | None = None
    name: Annotated[str, Field(pattern=r"^\w[\w .-]*$")] | None = None
    out: str | None = None
    overwrite: bool = False
    estimator: Literal["transformation", "warp", "auto"] = "transformation"
    fit: Settings | WarpSettings = Settings()
    findings: bool | None = None
    group: str | None = None
    classes: list[str] = Field(default_factory=list)
    names: dict[str, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    show: list[Annotated[str, BeforeValidator(str)]] = Field(default_factory=list)
    examples: list[Annotated[str, BeforeValidator(str)]] = Field(default_factory=list)
    named_columns: bool = False
    colour_by: str | None = None
    colours: list[Annotated[str, AfterValidator(_colour)]] = Field(default_factory=list)

    @classmethod
    def read(cls, values: dict[str, Any]) -> Self:
        """Check the values, and settle each "auto"."""
        values = values | {"estimator": _estimator_for(values)}
        warp = values["estimator"] == "warp"
        if not warp and str(values.get("align")).lower() == "true":
            raise ValueError("align needs images, and estimator=auto or warp")
        if values.get("max_side", "auto") == "auto":
            values["max_side"] = WarpSettings().max_side if warp else Reading().max_side
        try:
            values["fit"] = (WarpSettings if warp else Settings).parse(values.get("fit") or {})
        except ValueError as error:
            raise ValueError(f"fit: {error}") from None
        return cls.parse(values)

    @property
    def custom_path(self) -> Path | None:
        return Path(self.images).expanduser().resolve() if self.images else None

    @property
    def custom_name(self) -> str:
        return self.name or folder_name(self.images or "")

    @property
    def custom_folder(self) -> Path:
        return Path(self.out or Path(self.results_dir, "custom", self.custom_name)).expanduser()

    @property
    def has_work_folder(self) -> bool:
        """Tell whether the fit's own files lie in `work/`, apart from what the user reads."""
        return bool(self.images and (self.out or self.estimator == "warp"))

    @property
    def wants_findings(self) -> bool:
        return self.has_work_folder if self.findings is None else self.findings

    @property
    def _is_framed(self) -> bool:
        """Tell whether the user has said where the thing lies, or wants the moves between pairs."""
        crop = self.fit_arguments().get("crop")
        return bool(crop or self.pairs or self.sequence or self.image_shape or self.pages)

    def reading(self) -> dict[str, Any]:
        """Return the options by which the files are read."""
        reading = self.model_dump(include=set(Reading.model_fields))
        if self.align == "auto" and (self.estimator != "warp" or self._is_framed):
            reading["align"] = False
        if self.estimator != "warp":
            return reading
        # A warp crops and resizes the images itself, and needs larger ones for their appearance.
        side = WarpSettings.parse(self.fit_arguments()).reading_side
        return reading | {"max_side": side, "crop": None, "compact": True}

    def fit_arguments(self) -> dict[str, Any]:
        """Return the estimator's arguments that were given. The data's size decides the others."""
        given = self.fit.model_dump(exclude_unset=True)
        if self.estimator != "warp":
            return given
        return {"max_side": self.max_side or MOST_SIDE, "crop": self.crop} | given


def _estimator_for(values: dict[str, Any]) -> Any:
    """With "auto", images get a warp. A file of arrays must be opened to tell."""
    if (asked := values.get("estimator", "transformation")) != "auto":
        return asked
    path = Path(str(values.get("images") or ".")).expanduser()
    if holds_image_files(path) or not path.exists():
        return "warp"
    reading = Reading.parse({key: values.get(key) for key in ("image_shape", "label_column")})
    items = read_array(path, reading.image_shape, reading.label_column).images
    return "warp" if items.ndim > 2 else "transformation"


def read_given(path: PathLike, given: dict[str, Any], part: tuple[int, int] = (0, 1)) -> Dataset:
    """Read one part of a source, by options with the keys of `Reading`."""
    if given["align"]:
        from liefit.learn.warp.aligning import aligned_source  # a dry run need not wait for it

        how = (given["align"], given["max_side"], "auto", given["weights"])
        if aligned := aligned_source(path, *how, skip=given["skip_unreadable"]):
            return aligned
    options = ReadingOptions.parse({name: given[name] for name in ReadingOptions.model_fields})
    shape = given["image_shape"] and tuple(given["image_shape"])
    reading = (given["max_side"], shape, given["background"], given["skip_unreadable"])
    return read_part(path, None, *reading, part, options, given.get("compact", False))
