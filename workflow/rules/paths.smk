# Where each result lives, and which results a job reads.

import re

CUSTOM = CONFIG.custom_folder
LEARNED = RUN.record_path("report")
RESULTS = Path(CONFIG.results_dir).expanduser()
FIGURES, TABLES, STUDIES = (RESULTS / folder for folder in ("figures", "tables", "studies"))
HOME = CUSTOM if CONFIG.custom_path else RESULTS
if {"{", "}"} & set(str(HOME)):
    logger.error(
        f"Snakemake would take the braces in {HOME} for a wildcard; choose another folder."
    )
    sys.exit(1)
LOGS = HOME / "logs"
CACHE = RESULTS / "{dataset}/cache"
RECEIPT = RESULTS / "sources/{source}.json"
DATASET = CACHE / "dataset.npz"
BASIS = CACHE / "pca-{n_components}.npz"
COORDINATES = CACHE / "pca-{n_components}.npy"
GRAPH = CACHE / "neighbors-{n_neighbors}-{search}-pca-{n_components}-{shard}.npz"
FIT = RESULTS / "{dataset}/{fit}"
SHARDS = [f"{index}of{CONFIG.shards}" for index in range(CONFIG.shards)]

MOVED = f"{folder_name(CONFIG.apply_to or '')}-k{CONFIG.transformation}-by{CONFIG.strength:g}"
APPLIED = CUSTOM / "applied" / MOVED
CLAIMS = {RUN.source_note: CONFIG.custom_path} if CONFIG.custom_path else {}
if CONFIG.apply_to:
    CLAIMS[APPLIED.with_name(f"{MOVED}.source.txt")] = Path(CONFIG.apply_to).expanduser().resolve()
if not CONFIG.overwrite:
    for note, source in CLAIMS.items():
        or_exit(claims.check_claim, note, source)
if CONFIG.has_work_folder:
    or_exit(claims.check_folder, CUSTOM, CONFIG.custom_path)
if CONFIG.model:
    or_exit(check_model, CONFIG.model, CONFIG.transformation)

SPARSE_STUDIES = {"recovery": ["P", "P_noisy", "H"]}
SPARSE_STUDIES |= {name: [name] for name in ("atoms", "denoising", "missing", "autoencoder")}
SCALING = {"n": (20_000, 60_000, 200_000), "d": (100, 300, 1000), "K": (5, 10, 20)}


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def of_kind(*kinds):
    return [name for name, figure in CONFIG.figures.items() if figure.kind in kinds]


wildcard_constraints:
    dataset=one_of(CONFIG.datasets),
    on=one_of(CONFIG.datasets),
    fit=one_of(CONFIG.fits),
    n_components=r"\d+|none|auto|warp[\d.x]+",
    n_neighbors=r"\d+|auto",
    search="auto|exact|approximate",
    shard=r"\d+of\d+",


def filled(pattern, **wildcards):
    return str(pattern).format(**wildcards)


def sharded(pattern, wildcards):
    return [filled(pattern, **dict(wildcards) | {"shard": shard}) for shard in SHARDS]


def decoded(suffix, wildcards):
    """A single shard needs no job of its own."""
    whole = CONFIG.shards == 1 or CONFIG.datasets[wildcards.dataset].align
    return [] if whole else sharded(CACHE / f"shard-{{shard}}.{suffix}", wildcards)


def receipt_of(wildcards):
    source = CONFIG.datasets[wildcards.dataset].source
    return filled(RECEIPT, source=source) if source in SOURCES else []


def preprocessor_of(fit):
    """Return the name of a warp fit's preprocessor, as a wildcard."""
    settings = CONFIG.fits[fit]
    values = (settings.max_side, *(settings.crop or ()))
    return "warp" + "x".join(f"{value:f}".rstrip("0").rstrip(".") for value in values)


PREPROCESSORS = {
    preprocessor_of(name): fit.model_dump(include={"estimator", "max_side", "crop"})
    for name, fit in CONFIG.fits.items()
    if CONFIG.is_warp(name)
}


def space_of(fit):
    """Return the wildcards of a fit's projection and graph, which fits with the same ones share."""
    settings = CONFIG.fits[fit]
    n_components = str(CONFIG.learner(fit).get("n_components", "auto") or "none")
    return {
        "dataset": settings.dataset,
        "n_components": preprocessor_of(fit) if CONFIG.is_warp(fit) else n_components,
        "n_neighbors": str(settings.n_neighbors),
        "search": settings.search,
    }


def projection(space):
    if space["n_components"] == "none":
        return {"basis": [], "coordinates": []}
    return {"basis": filled(BASIS, **space), "coordinates": [filled(COORDINATES, **space)]}


def graph_of(fit):
    """A fit needs no graph where the user has given the pairs."""
    dataset = CONFIG.datasets[CONFIG.fits[fit].dataset]
    return [] if dataset.pairs or dataset.sequence else sharded(GRAPH, space_of(fit))


def span_inputs(wildcards):
    return projection(space_of(wildcards.fit)) | {"graph": graph_of(wildcards.fit)}


def of_fit(fit, name):
    return filled(FIT / name, dataset=CONFIG.fits[fit].dataset, fit=fit)


def dataset_of(fit):
    return filled(DATASET, dataset=CONFIG.fits[fit].dataset)


def of_figure(**names):
    """Ask for the dataset of a figure's fit, and the named results of that fit."""

    def inputs(wildcards):
        fit = CONFIG.figures[wildcards.figure].fit
        return {"dataset": dataset_of(fit)} | {
            key: of_fit(fit, name) for key, name in names.items()
        }

    return inputs


def sheet_inputs(figure):
    """List the inputs fit by fit. Each fit has its own dataset, and then the figure's second one."""
    fits = CONFIG.fits_of(figure)
    shown = [
        (fit, name)
        for fit in fits
        for name in filter(None, [CONFIG.fits[fit].dataset, figure.also])
    ]
    measured = [] if CONFIG.is_warp(figure.fit) else shown  # a warp's fields name themselves
    return {
        "models": [of_fit(fit, "model.npz") for fit in fits],
        "score": of_fit(figure.fit, "score.csv"),
        "datasets": [filled(DATASET, dataset=name) for _, name in shown],
        "effects": [of_fit(fit, f"effects-{name}.csv") for fit, name in measured],
    }


def probe_of(wildcards):
    faces = CONFIG.datasets[wildcards.on].source == "celeba"
    return filled(CACHE / "probe.npz", dataset=wildcards.on) if faces else []


def gans_of(fit):
    seeds = range(CONFIG.seed, CONFIG.seed + CONFIG.infogan.n_seeds) if WITH_INFOGAN else ()
    return [
        filled(CACHE / f"infogan-{seed}.npz", dataset=CONFIG.fits[fit].dataset) for seed in seeds
    ]


def studies(name, parts, suffix="csv"):
    return [STUDIES / f"{name}-{part}.{suffix}" for part in parts]


def recovery_faces(wildcards):
    return filled(DATASET, dataset=CONFIG.recovery.dataset)


def subset_seeds():
    return range(FRESH_SEED, FRESH_SEED + CONFIG.recovery.n_subsets)


def pictures(name, caption):
    """Return a figure's PNG, which goes into the report, and its PDF."""
    png = report(str(FIGURES / f"{name}.png"), f"../report/{caption}.rst", "Figures")
    return [png, FIGURES / f"{name}.pdf"]


def table(name, caption):
    return report(str(TABLES / f"{name}.csv"), f"../report/{caption}.rst", "Tables")
