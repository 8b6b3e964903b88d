"""What `liefit align` writes."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import liefit
from liefit.align.aligner import Aligner
from liefit.align.alignment import Alignment
from liefit.align.relations import relations, told
from liefit.align.report import aligned as report
from liefit.align.report.aligned import Card
from liefit.align.warping import warp_picture
from liefit.io import storage
from liefit.io.collection import Collection
from liefit.io.dataset import Picture
from liefit.io.figures import save
from liefit.io.formats import encoded
from liefit.io.metadata import read_metadata
from liefit.io.outputs import Outputs
from liefit.io.pixels import as_picture
from liefit.io.tables import LABEL_COLUMNS
from liefit.io.writing import write_table

MOST_NAMED = 8  # outliers, in the closing words
OPTIONAL = ("modes.png", "covariates.csv")


def open_aligner(path: Path) -> Aligner:
    if (kind := storage.read(path)[1].get("class")) != "Aligner":
        raise ValueError(f"{path} holds a {kind}, not an Aligner; `liefit align` makes one")
    return liefit.load(path)


def align_files(
    aligner: Aligner, pictures: Collection, metadata: Path | None, outputs: Outputs, fit: bool
) -> list[str]:
    """Write the template, the aligned copies and the tables, and return what to tell the user."""
    copies = (
        [f"aligned/{file.spelling}" for file in pictures.members]
        if pictures.are_files
        else ["aligned/images.npy"]
    )
    outputs.check_apart()
    names = ["model.npz", "template.png", "report.html", "poses.csv", "modes.csv", "modes.png"]
    if metadata:
        names.append("covariates.csv")
    outputs.check_model("Aligner")
    outputs.check(names + copies)
    known = pd.DataFrame(read_metadata(metadata, pictures.names) if metadata else {})
    with warnings.catch_warnings(record=True) as warned:
        alignment = aligner.fit(pictures).alignment_ if fit else aligner.align(pictures)
    notes = [f"Warning: {entry.message}" for entry in warned if entry.category is UserWarning]
    notes += _verdict(alignment)
    scores = aligner.shape_scores(alignment)
    shown = report.worst_first(alignment)
    with outputs.staged(["aligned/*", *OPTIONAL]) as folder:

        def write(index: int, picture: Picture) -> Card | None:
            if pictures.are_files:
                moved = warp_picture(
                    picture,
                    partial(alignment.warps.to_picture, index),
                    alignment.template_size,
                    alignment.poses[index],
                )
                (path := folder / copies[index]).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(encoded(moved))
            return Card.from_picture(alignment, index, picture) if index in shown else None

        cards: list[Any] = pictures.map(write)
        if not pictures.are_files:
            storage.write_array(folder / copies[0], alignment.to_template(pictures))
        aligner.save(folder / "model.npz")
        as_picture(report.template_picture(aligner)).save(folder / "template.png", compress_level=2)
        write_table(alignment.table, folder / "poses.csv", "%.7g")
        write_table(scores, folder / "modes.csv")
        if len(aligner.modes_.shares):
            save(report.plot_modes(aligner), [folder / "modes.png"], [outputs.sources[0].name])
        follows = (
            _follows(scores[~alignment.outliers], known, folder / "covariates.csv")
            if metadata
            else {}
        )
        page = report.page(
            aligner, alignment, {index: cards[index] for index in shown}, notes, follows
        )
        storage.write_text(folder / "report.html", page)
    notes += [f"Shape mode {k} follows {what}." for k, what in sorted(follows.items())]
    return [*notes, f"The results are in {outputs.folder}: open report.html."]


def _verdict(alignment: Alignment) -> list[str]:
    median = np.median(alignment.fits)
    lines = [f"Aligned {len(alignment)} pictures. The median fit is {median:.2f} of 1."]
    worst = alignment.table.query("outlier").sort_values("fit")
    if len(worst):
        listed = ", ".join(f"{row.name} ({row.fit:.2f})" for row in worst[:MOST_NAMED].itertuples())
        more = f", and {len(worst) - MOST_NAMED} more" * (len(worst) > MOST_NAMED)
        lines.append(
            f"Warning: {len(worst)} seem not to belong, and are left out of the template: "
            f"{listed}{more}."
        )
    return lines


def _follows(scores: pd.DataFrame, known: pd.DataFrame, path: Path) -> dict[int, str]:
    classes = [title for title in known if title.lower() in LABEL_COLUMNS]
    table = relations(
        scores.drop(columns="name").to_numpy(),
        known.loc[scores.index].reset_index(drop=True),
        classes,
    )
    write_table(table.rename(columns={"transformation": "mode"}), path)
    return told(table)
