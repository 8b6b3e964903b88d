"""The five steps of a run, in order. Each reads the files that the earlier ones wrote."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from liefit.backend import within_gpu_memory
from liefit.io import storage
from liefit.io.files import as_text
from liefit.io.prepared import Prepared
from liefit.io.reading import assemble, paired
from liefit.learn.report.effects import held_out_effects
from liefit.learn.report.measures import general_measures
from liefit.learn.report.results import Findings, write_results
from liefit.learn.report.stability import fit_halves, matches
from liefit.learn.report.verdict import score_table
from liefit.learn.run import fits
from liefit.learn.run.folder import OPTIONAL_RESULTS, Run
from liefit.learn.run.options import read_given


def read(run: Run) -> None:
    reading = run.options.reading()
    data = assemble([read_given(run.source, reading)])
    data = paired(data, reading["pairs"], reading["sequence"])
    Prepared.split(data, as_text(run.source.name)).write(run.dataset_path)


def fit(run: Run) -> None:
    arguments = {"checkpoint": run.work / "checkpoint.npz"} | run.arguments
    stages, state = fits.begin(arguments, run.dataset, run.options.device)
    with within_gpu_memory():
        for name in ("plan", "projection", "neighbours"):
            stages.STAGES[name](state)
        fits.solve(stages, state, run.span_path)
        fits.choose_axes(stages, state, run.dataset, run.model_path)


def measure(run: Run) -> None:
    """Find every item's coordinates, and what a linear model's transformations do."""
    storage.write_array(run.coordinates_path, run.model.places(run.dataset.images))
    if not run.is_warp:  # a warp's fields name themselves
        table = held_out_effects(run.model, run.dataset, run.options.n_measured, general_measures)
        _write_exactly(table, run.effects_path)


def check(run: Run) -> None:
    """Fit two halves of the training items apart, and see which transformations come back."""
    dataset, metadata = run.dataset, run.metadata
    groups = metadata.table[metadata.group][: dataset.n_train] if metadata.group else None
    items = dataset.images[: dataset.n_train]
    device = run.arguments.get("device", run.options.device)
    learner = run.model.for_checking().set_params(device=device)
    refits = fit_halves(learner, items, groups, dataset.training_pairs, run.options.seed)
    _write_exactly(matches(run.model, refits, items), run.stability_path)


def report(run: Run) -> None:
    options = run.options
    stability = pd.read_json(run.stability_path, orient="table") if options.wants_findings else None
    stable = None if stability is None else stability.stable.tolist()
    with run.outputs().staged(["animations/*", *OPTIONAL_RESULTS]) as folder:
        findings = Findings(
            folder=folder,
            model=run.model,
            dataset=run.dataset,
            metadata=run.metadata,
            pairs=storage.read(run.span_path)[0]["indices"],
            score=score_table(run.model, run.dataset, run.span_path, stable),
            coordinates=np.load(run.coordinates_path),
            fits=run.model.fits(run.dataset.images) if run.is_warp else None,
            stability=stability,
            effects=None if run.is_warp else pd.read_json(run.effects_path, orient="table"),
            colours=options.colours,
            show=options.show,
            examples=options.examples,
            named_columns=options.named_columns,
        )
        paths = (str((run.home / "model.npz").resolve()), str(run.source))
        names = write_results(findings, options.names, paths)
        if options.has_work_folder:
            _save_for_the_user(run, names, stability, folder / "model.npz")


def _save_for_the_user(
    run: Run, names: list[str], stability: pd.DataFrame | None, path: Path
) -> None:
    """Save the model with the user's names, its aligner, and which transformations are unstable."""
    model = run.model.model_.named(dict(enumerate(names)))
    if run.dataset.aligner:
        model = model.aligned_by(run.dataset.aligner)
    if stability is not None:
        unstable = stability.transformation[~stability.stable].tolist()
        model = replace(model, provenance=model.provenance | {"unstable": unstable})
    fits.save(model, path)


def _write_exactly(table: pd.DataFrame, path: Path) -> None:
    """Keep a table with the types of its columns, which a CSV would lose."""
    storage.write_text(path, table.to_json(orient="table"))


STEPS = {step.__name__: step for step in (read, fit, measure, check, report)}
