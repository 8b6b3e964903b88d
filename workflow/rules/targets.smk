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
    if getattr(CONFIG.benchmark, key, None) in CONFIG.fits:
        TIMINGS.append(TABLES / f"{name}.csv")
SCORES = [TABLES / "scores.csv"] if CONFIG.fits else []

CUSTOM_RESULTS = [CUSTOM / name for name in RUN.results] if CONFIG.images else []
if CONFIG.images and CONFIG.dictionary:
    CUSTOM_RESULTS += [CUSTOM / "dictionary.npz", CUSTOM / "dictionary.png"]
CUSTOM_RESULTS += [APPLIED] if CONFIG.apply_to else []
EVERYTHING = CUSTOM_RESULTS or [*FIGURES_OF_FITS, *SCORES, *RECOVERY, *MANIFOLDS, *SPARSE]


def closing_message():
    if CONFIG.custom_path:
        return summary.of_custom_data(CUSTOM, CUSTOM_RESULTS)
    return of_figures(RESULTS, LEFT_OUT)
