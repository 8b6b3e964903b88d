"""Where each result lives."""

import re

RESULTS = str(Path(CONFIG.results_dir).expanduser())
FIGURES, TABLES, LOGS = (f"{RESULTS}/{folder}" for folder in ("figures", "tables", "logs"))
RECEIPT = RESULTS + "/sources/{source}.json"
DATASET = RESULTS + "/{dataset}/cache/dataset.npz"
BASIS = RESULTS + "/{dataset}/cache/pca-{n_components}.npz"
GRAPH = RESULTS + "/{dataset}/cache/neighbors-{n_neighbors}-pca-{n_components}.npz"
FIT = RESULTS + "/{dataset}/{fit}"


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    dataset=one_of(CONFIG.datasets),
    on=one_of(CONFIG.datasets),
    fit=one_of(CONFIG.fits),
    n_components=r"\d+|none",
    n_neighbors=r"\d+|auto",


def space_of(fit):
    """The wildcards of a fit's projection and graph, which fits with the same ones share."""
    settings = CONFIG.fits[fit]
    return {
        "dataset": settings.dataset,
        "n_components": str(settings.n_components or "none"),
        "n_neighbors": str(settings.n_neighbors),
    }


def of_fit(fit, name):
    return f"{FIT.format(dataset= CONFIG.fits[fit].dataset, fit= fit)}/{name}"


def dataset_of(fit):
    return DATASET.format(dataset=CONFIG.fits[fit].dataset)


def figures(*names):
    return [f"{FIGURES}/{name}.png" for name in names]


def pictures(name):
    return multiext(f"{FIGURES}/{name}", ".png", ".pdf")
