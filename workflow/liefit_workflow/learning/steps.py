"""The steps of a run, in order. The command runs those that are due; a job runs one."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from liefit.backend import within_gpu_memory
from liefit.io import storage
from liefit.io.files import as_text
from liefit.io.prepared import Prepared
from liefit.io.reading import assemble, paired
from liefit.learn.estimator import FOR_CHECKING
from liefit.learn.linear.learner import TransformationLearner
from liefit.learn.report.effects import held_out_effects
from liefit.learn.report.measures import general_measures
from liefit.learn.report.results import Findings, write_results
from liefit.learn.report.stability import fit_halves, matches
from liefit.learn.report.verdict import score_table
from liefit.learn.warp.learner import WarpLearner
from liefit.loading import load

from liefit_workflow.learning import fits
from liefit_workflow.learning.options import read_given
from liefit_workflow.learning.run import OPTIONAL, Run

log = logging.getLogger("liefit")


def read(run: Run) -> None:
    given = run.options.division()[0]
    data = paired(assemble([read_given(run.source, given)]), given["pairs"], given["sequence"])
    Prepared.split(data, as_text(run.source.name)).write(run.cache / "dataset.npz")


def fit(run: Run) -> None:
    log.info("Metadata: %s", list(run.metadata.table))  # a mistake in it is told before the fit
    given = {"checkpoint": run.work / "checkpoint.npz"} | run.arguments
    stages, begun = fits.begin(given, run.dataset, run.options.device)
    with within_gpu_memory():
        for name in ("plan", "projection", "neighbours"):
            stages.STAGES[name](begun)
        fits.solve(stages, begun, run.work / "span.npz")
        fits.choose_axes(stages, begun, run.dataset, run.work / "model.npz")


def check(run: Run) -> None:
    """Fit two halves of the training items apart. It reads no fit, and so may run beside it."""
    dataset = run.dataset
    known = run.metadata
    groups = known.table[known.group][: dataset.n_train] if known.group else None
    items = dataset.images[: dataset.n_train]
    refits = fit_halves(_for_checking(run), items, groups, dataset.training_pairs, run.options.seed)
    for refit, path in zip(refits, run.halves, strict=True):
        if refit is None:
            storage.write(path, {})
        else:
            refit.save(path)


def _for_checking(run: Run) -> Any:
    """What the fitted model's `for_checking` will give."""
    whole = fits.begin(run.arguments | FOR_CHECKING, run.dataset, run.options.device)[1]
    if run.options.estimator == "warp":
        return WarpLearner(**whole.settings.model_dump() | {"kinds": whole.kinds})
    return TransformationLearner(**whole.settings.model_dump())


def _stability(run: Run) -> pd.DataFrame:
    refits = [load(path) if storage.read(path)[0] else None for path in run.halves]
    return matches(run.model, refits, run.dataset.images[: run.dataset.n_train])


def measure(run: Run) -> None:
    """Every item's coordinates, and what a linear model's transformations do."""
    dataset = run.dataset
    storage.write_array(run.cache / "embedding.npy", run.model.places(dataset.images))
    if run.measures_effects:
        table = held_out_effects(run.model, dataset, run.options.n_measured, general_measures)
        storage.write_text(run.cache / "effects.json", table.to_json(orient="table"))


def report(run: Run) -> None:
    with run.outputs().staged(["animations/*", *OPTIONAL]) as folder:
        _report(run, folder)


def _report(run: Run, folder: Path) -> None:
    options = run.options
    span = run.work / "span.npz"
    table = _stability(run) if options.wants_findings else None
    effects = run.cache / "effects.json"
    found = Findings(
        folder=folder,
        model=run.model,
        dataset=run.dataset,
        metadata=run.metadata,
        pairs=storage.read(span)[0]["indices"],
        score=score_table(run.model, run.dataset, span, None if table is None else [*table.stable]),
        coordinates=np.load(run.cache / "embedding.npy"),
        fits=None if run.measures_effects else run.model.fits(run.dataset.images),
        stability=table,
        effects=pd.read_json(effects, orient="table") if run.measures_effects else None,
        colours=options.colours,
        show=options.show,
        examples=options.examples,
        named_columns=options.named_columns,
    )
    path = run.home / "model.npz"
    names = write_results(found, options.names, (str(path.resolve()), str(run.source)))
    if options.apart:
        model = run.model.model_.named(dict(enumerate(names)))
        model = model.aligned_by(run.dataset.aligner) if options.align else model
        noted = {} if table is None else {"unstable": table.transformation[~table.stable].tolist()}
        fits.save(replace(model, provenance=model.provenance | noted), folder / path.name)


STEPS = {step.__name__: step for step in (read, fit, check, measure, report)}
