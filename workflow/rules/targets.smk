# What each target asks for.


def figures(*names):
    return [FIGURES / f"{name}.png" for name in names]


RECOVERY = figures("figure1", "recovery_ingredients") if CONFIG.recovery else []
MANIFOLDS = figures("kernel_fields")
SPARSE = figures(*(f"sparse_{topic}" for topic in SPARSE_STUDIES)) if CONFIG.sparse else []
SHOWN = [name for name in CONFIG.figures if WITH_INFOGAN or name not in of_kind("infogan")]
FIGURES_OF_FITS = figures(*SHOWN, *(f"sweep_{fit}" for fit in CONFIG.sweeps))
TIMINGS = [
    TABLES / f"{name}.csv" for name in ("speed", "race", "annotation_speed", "labelling_speed")
]
for key, name in (("warp", "warp_speed"), ("photos", "editing_speed")):
    if getattr(CONFIG.benchmark, key, None) in CONFIG.fits:
        TIMINGS.append(TABLES / f"{name}.csv")
SCORES = [TABLES / "scores.csv"] if CONFIG.fits else []

EXTRAS = []
if CONFIG.images and CONFIG.dictionary:
    EXTRAS += ["dictionary.npz", "dictionary.png"]
if CONFIG.apply_to:
    EXTRAS.append(APPLIED.relative_to(CUSTOM).as_posix())
CUSTOM_RESULTS = RUN.results + EXTRAS if CONFIG.images else EXTRAS

EVERYTHING = [*FIGURES_OF_FITS, *SCORES, *RECOVERY, *MANIFOLDS, *SPARSE]
if CONFIG.custom_path:
    EVERYTHING = [CUSTOM / name for name in EXTRAS]
if CONFIG.images:
    EVERYTHING.append(LEARNED)


def take_folder():
    if CONFIG.images:
        or_exit(claims.claim_results, RUN)
    for note, source in CLAIMS.items():
        claims.stake_claim(note, source)
    claims.mark_as_results(CUSTOM if CONFIG.has_work_folder else RESULTS)


def closing_message():
    if not CONFIG.custom_path:
        return describe_figures(RESULTS, LEFT_OUT)
    return summary.describe_results(CUSTOM, CUSTOM_RESULTS)
