"""Where each result lives, and which results a job reads."""

import re

RESULTS = Path(CONFIG.results_dir).expanduser()
FIGURES, TABLES, LOGS = (RESULTS / folder for folder in ("figures", "tables", "logs"))
RECEIPT = RESULTS / "sources/{source}.json"
DATASET = RESULTS / "{dataset}/cache/dataset.npz"
BASIS = RESULTS / "{dataset}/cache/pca-{n_components}.npz"
GRAPH = RESULTS / "{dataset}/cache/neighbors-{n_neighbors}-pca-{n_components}.npz"
FIT = RESULTS / "{dataset}/{fit}"


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    dataset=one_of(CONFIG.datasets),
    on=one_of(CONFIG.datasets),
    fit=one_of(CONFIG.fits),
    n_components=r"\d+|none",
    n_neighbors=r"\d+|auto",


def filled(pattern, **wildcards):
    return str(pattern).format(**wildcards)


def space_of(fit):
    """The wildcards of a fit's projection and graph, which fits with the same ones share."""
    settings = CONFIG.fits[fit]
    return {
        "dataset": settings.dataset,
        "n_components": str(settings.n_components or "none"),
        "n_neighbors": str(settings.n_neighbors),
    }


def basis_of(space):
    return [] if space["n_components"] == "none" else filled(BASIS, **space)


def of_fit(fit, name):
    return filled(FIT / name, dataset=CONFIG.fits[fit].dataset, fit=fit)


def dataset_of(fit):
    return filled(DATASET, dataset=CONFIG.fits[fit].dataset)


def figures(*names):
    return [FIGURES / f"{name}.png" for name in names]


def pictures(name):
    return multiext(str(FIGURES / name), ".png", ".pdf")


def sheet_inputs(wildcards):
    figure = CONFIG.figures[wildcards.figure]
    shown = [CONFIG.fits[figure.fit].dataset, *filter(None, [figure.also])]
    return {
        "model": of_fit(figure.fit, "model.npz"),
        "score": of_fit(figure.fit, "score.csv"),
        "datasets": [filled(DATASET, dataset=name) for name in shown],
        "effects": [of_fit(figure.fit, f"effects-{name}.csv") for name in shown],
    }
