"""Mistakes in what the user chose to show, told before the fit and not after it."""

from liefit.learn.report.measures import general_measures
from liefit.learn.report.results import example_row
from liefit.learn.run import fits
from liefit.learn.run.folder import Run
from liefit.learn.run.logs import log

# The words with which the name of a warp's transformation can start.
WARP_WORDS = [
    *("shift", "lift", "width", "height", "size", "rotation", "slant", "slope", "proportions"),
    *("diagonal", "taper", "flare", "bend", "arch", "waist", "shape", "thickness", "blur"),
    *("brightness", "light", "light,", "warmth", "tint", "colour"),
]


def check_choices(run: Run) -> None:
    """Refuse metadata, examples and transformations that no fit could make right."""
    log.info("Metadata: %s", list(run.metadata.table))
    for name in run.options.examples:
        example_row(run.dataset, name)
    for key in run.options.names:
        _check_transformation(run, key, [])
    for key in run.options.show:
        _check_transformation(run, key, list(run.options.names.values()))


def _check_transformation(run: Run, key: str, own_names: list[str]) -> None:
    """A name that some fit could give passes here, and is checked when the report is drawn."""
    count = _count(run)
    wanted = key.strip().casefold()
    if wanted in map(str, range(count)):
        return
    names = [name.strip().casefold() for name in (*own_names, *_possible_names(run))]
    if not any(name.startswith(wanted) or wanted.startswith(f"{name} ") for name in names):
        raise ValueError(
            f"{key!r} names no transformation. Give a number from 0 to {count - 1}, a name that "
            "an earlier run printed, or one of your own from --name"
        )


def _count(run: Run) -> int:
    settings = fits.settings_for(run.arguments, run.dataset, run.options.device)
    if run.is_warp and settings.kinds != "auto":
        return sum(settings.kinds.values())
    return settings.n_transformations


def _possible_names(run: Run) -> list[str]:
    """Return the words with which the name of a learned transformation can start."""
    if run.is_warp:
        return WARP_WORDS
    measures = run.dataset.preparation["columns"] or general_measures(run.dataset.held_out(2))
    return ["transformation", *measures]
