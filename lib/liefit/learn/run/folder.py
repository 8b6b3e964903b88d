"""Where a run's files lie, and what they hold."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

import liefit
from liefit.io.files import metadata_file
from liefit.io.metadata import Metadata, column_named, label_of, read_metadata
from liefit.io.outputs import Outputs
from liefit.io.prepared import Prepared
from liefit.io.tables import LABEL_COLUMNS
from liefit.learn.run.options import Options
from liefit.learn.run.tasks import RECORDS

FINDING_FIGURES = ("fields", "embedding", "stability")
WARP_RESULTS = ("template.png", "normalised.png", "worst.png", "fits.csv")
OPTIONAL_RESULTS = ("covariates.png", "covariates.pdf")  # made if the metadata shows something


class Run:
    """Each file is read on first use, so a step needs only those before it to have run."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.is_warp = options.estimator == "warp"
        self.source = Path(options.custom_path or "")
        self.metadata_file = metadata_file(self.source, options.metadata)
        self.home = self.work = options.custom_folder
        if options.has_work_folder:
            self.work = self.home / "work/custom" / options.custom_name
        self.source_note = self.home / "source.txt"
        self.span_path = self.work / "span.npz"
        self.model_path = self.work / "model.npz"
        self.dataset_path = self.work / "cache/dataset.npz"
        self.coordinates_path = self.work / "cache/embedding.npy"
        self.effects_path = self.work / "cache/effects.json"
        self.stability_path = self.work / "cache/stability.json"

    def record_path(self, step: str) -> Path:
        return self.home / RECORDS / f"step-{step}.json"

    @property
    def arguments(self) -> dict[str, Any]:
        """Return the arguments of the fit, as `fits.begin` takes them."""
        arguments = {"random_state": self.options.seed} | self.options.fit_arguments()
        return arguments | {"estimator": "warp"} if self.is_warp else arguments

    @property
    def results(self) -> list[str]:
        """Return the names of the files that the user is pointed to."""
        names = ["explorer.html", "model.npz", "traversals.png", "animations"]
        names += ["embedding.csv", "score.csv"]
        if self.options.wants_findings:
            names += ["transformations.csv", "stability.csv", "covariates.csv"]
            names += [f"{name}.png" for name in FINDING_FIGURES]
        if self.is_warp:
            names += WARP_RESULTS
        return names

    @property
    def reported(self) -> list[Path]:
        """Return all that the report writes."""
        names = [*self.results, "traversals.pdf"]
        if self.options.wants_findings:
            names += [f"{name}.pdf" for name in FINDING_FIGURES]
        if not self.is_warp:
            names.append("effects.csv")
        if self.options.has_work_folder:
            names.append("settings.json")
        else:
            names.remove("model.npz")  # the fit has written it there
        return [self.home / name for name in names]

    @property
    def files_by_step(self) -> dict[str, list[Path]]:
        """Return what each of the run's steps writes, in their order."""
        files = {
            "read": [self.dataset_path, self.dataset_path.with_name("images.npy")],
            "fit": [self.span_path, self.model_path, self.work / "settings.json"],
            "measure": [self.coordinates_path],
        }
        if not self.is_warp:
            files["measure"].append(self.effects_path)
        if self.options.wants_findings:
            files["check"] = [self.stability_path]
        return files | {"report": self.reported}

    def outputs(self) -> Outputs:
        inputs = [self.source, self.metadata_file, self.options.pairs]
        return Outputs(self.home, inputs, self.options.overwrite)

    @cached_property
    def dataset(self) -> Prepared:
        return Prepared.read(self.dataset_path)

    @cached_property
    def model(self) -> Any:
        return liefit.load(self.model_path).as_framed()

    @cached_property
    def metadata(self) -> Metadata:
        """Return the metadata, with a row for each item in the order in which they are kept."""
        dataset = self.dataset
        options = self.options
        file = self.metadata_file
        columns = dataset.metadata or {}
        if file:
            columns = columns | read_metadata(file, dataset.names.tolist())
        label = label_of(columns, options.label_column if file else None, file)
        if not label and any(dataset.labels):
            label = "label"
            columns = {label: dataset.labels.tolist()} | columns
        origin = file or f"{dataset.title}, with no metadata,"
        title_of = partial(column_named, columns, origin=origin)
        group = options.group and title_of(options.group)
        classes = [*map(title_of, options.classes)]
        classes += [title for title in columns if title == group or title.lower() in LABEL_COLUMNS]
        table = pd.DataFrame(columns, range(len(dataset.names)))
        colour_by = title_of(options.colour_by) if options.colour_by else label
        table = table.astype(dict.fromkeys(classes, "category"))
        return Metadata(table, classes, label, group, colour_by)
