"""Where a run's files lie, and what they hold."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import liefit
import pandas as pd
from liefit.io.files import metadata_file
from liefit.io.metadata import Metadata, column_named, label_of, read_metadata
from liefit.io.outputs import Outputs
from liefit.io.prepared import Prepared
from liefit.io.tables import LABEL_COLUMNS

from liefit_workflow.learning.options import Options

FINDINGS = ("fields", "embedding", "stability")  # each a figure
OF_WARPS = ["template.png", "normalised.png", "worst.png", "fits.csv"]
OPTIONAL = ("covariates.png", "covariates.pdf")  # where the metadata has something to show


class Run:
    """Each file is read on first use, so a step needs only those before it to have run."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.source = Path(options.custom_path or "")
        self.home = options.custom_folder
        self.work = self.home / "work/custom" / options.custom_name if options.apart else self.home
        self.cache = self.work / "cache"
        self.halves = [self.cache / f"half-{index}.npz" for index in range(2)]
        self.metadata_file = metadata_file(self.source, options.metadata)
        self.measures_effects = options.estimator != "warp"  # a warp's fields name themselves

    @property
    def arguments(self) -> dict[str, Any]:
        """Of the estimator."""
        return {"random_state": self.options.seed} | self.options.division()[1]

    @property
    def results(self) -> list[str]:
        """What the user is pointed to."""
        names = ["explorer.html", "model.npz", "traversals.png", "animations"]
        names += ["embedding.csv", "score.csv"]
        if self.options.wants_findings:
            names += ["transformations.csv", "stability.csv", "covariates.csv"]
            names += [f"{name}.png" for name in FINDINGS]
        return names + OF_WARPS * (not self.measures_effects)

    @property
    def reported(self) -> list[Path]:
        """All that the report writes."""
        figures = [name for name in self.results if name.endswith(".png") and name not in OF_WARPS]
        pdfs = [name.replace(".png", ".pdf") for name in figures]
        names = [name for name in self.results if name != "model.npz"] + pdfs
        names += ["model.npz", "settings.json"] * self.options.apart
        return [self.home / name for name in names + ["effects.csv"] * self.measures_effects]

    def outputs(self) -> Outputs:
        inputs = [self.source, self.metadata_file, self.options.pairs]
        return Outputs(self.home, inputs, self.options.overwrite)

    @cached_property
    def dataset(self) -> Prepared:
        return Prepared.read(self.cache / "dataset.npz")

    @cached_property
    def model(self) -> Any:
        return liefit.load(self.work / "model.npz")

    @cached_property
    def metadata(self) -> Metadata:
        """In the order in which the items are kept."""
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
