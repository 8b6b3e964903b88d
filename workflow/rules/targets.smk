# What each target asks for.


def figures(*names):
    return [FIGURES / f"{name}.png" for name in names]


RECOVERY = figures("figure1", "recovery_ingredients") if CONFIG.recovery else []
MANIFOLDS = figures("kernel_fields")
SPARSE = figures(*(f"sparse_{topic}" for topic in SPARSE_STUDIES)) if CONFIG.sparse else []
SHOWN = [name for name in CONFIG.figures if WITH_INFOGAN or name not in of_kind("infogan")]
FIGURES_OF_FITS = figures(*SHOWN, *(f"sweep_{fit}" for fit in CONFIG.sweeps))
TIMINGS = [TABLES / "speed.csv", TABLES / "race.csv"]
for key, name in (("warp", "warp_speed"), ("photos", "editing_speed")):
    TIMINGS += (
        [TABLES / f"{name}.csv"] if getattr(CONFIG.benchmark, key, None) in CONFIG.fits else []
    )
SCORES = [TABLES / "scores.csv"] if CONFIG.fits else []

OWN_FILES = [
    "explorer.html",
    "model.npz",
    "traversals.png",
    "animations",
    "embedding.csv",
    "score.csv",
]
FINDINGS = ("fields", "embedding", "stability", "covariates")
if CONFIG.wants_findings:
    OWN_FILES += ["transformations.csv", "stability.csv", "covariates.csv"]
    OWN_FILES += [f"{name}.png" for name in FINDINGS]
OWN_RESULTS = [OWN / name for name in OWN_FILES] if CONFIG.images else []
OWN_RESULTS += (
    [OWN / "dictionary.npz", OWN / "dictionary.png"] if CONFIG.images and CONFIG.dictionary else []
)
OWN_RESULTS += [APPLIED] if CONFIG.apply_to else []
EVERYTHING = OWN_RESULTS or [*FIGURES_OF_FITS, *SCORES, *RECOVERY, *MANIFOLDS, *SPARSE]


def closing_message():
    if CONFIG.own_path:
        return summary.of_own_data(OWN, OWN_RESULTS)
    return summary.of_figures(RESULTS, LEFT_OUT)
