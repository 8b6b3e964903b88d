"""Whose results a folder holds, and whether a run may write there."""

from pathlib import Path

from liefit.io import storage
from liefit.io.files import RESULTS_MARK, as_text, content_digest, files_under
from liefit.io.outputs import LEDGER
from liefit.learn.run.folder import OPTIONAL_RESULTS, Run

# These lie beside the results, and are the run's own once it has the folder.
WORKING_FILES = ("logs/run.log", "settings.json", "dictionary.npz", "dictionary.png")


def digest(path: storage.PathLike | None) -> str | None:
    """Hash the content, since a date tells nothing about a copied or restored file."""
    if path is None:
        return None
    place = Path(path).expanduser()
    if not place.exists():
        raise ValueError(f"{place} does not exist")
    return content_digest(place)


def check_folder(out: Path, source: Path) -> None:
    if source.is_relative_to(out.resolve()):
        raise ValueError(
            f"the images lie in {out.resolve()}; give the results a folder of their own"
        )


def check_claim(note: Path, source: Path) -> None:
    """Refuse a second source. The `note` names the one whose results lie beside it."""
    if note.exists() and (first := as_text(note.read_text("utf-8"))) != as_text(str(source)):
        raise ValueError(
            f"{note.parent} holds the results of {first}, not of {source}. Give another --out "
            f"(or name=SOMETHING to --config) to keep both, or delete {note} to replace them."
        )


def stake_claim(note: Path, source: Path) -> None:
    storage.write_text(note, as_text(str(source)))


def mark_as_results(folder: Path) -> None:
    """Keep later runs from reading the folder's pictures as input."""
    folder.mkdir(parents=True, exist_ok=True)
    if not files_under(folder):  # the mark would hide the user's own images
        (folder / RESULTS_MARK).touch()


def claim_results(run: Run) -> None:
    """Refuse what the run may not replace, and then take the folder. Call it before any write."""
    outputs = run.outputs()
    results = [path for path in run.reported if path != run.home / "animations"]
    results += [run.home / name for name in OPTIONAL_RESULTS]
    results += run.home.glob("animations/transformation-*.gif")
    if not run.source_note.exists():
        results += [run.home / name for name in WORKING_FILES]
        results.append(run.model_path)
    elif not (run.home / LEDGER).exists():  # a folder of format 2 lists none of its files
        outputs.adopt(path for path in results if path.is_file())
    outputs.check_apart()
    outputs.check_model("WarpLearner", "TransformationLearner")
    outputs.check({path.relative_to(run.home).as_posix() for path in results})
    outputs.adopt([])  # from now on the folder has a list, and only what is on it is liefit's
    stake_claim(run.source_note, run.source)
    mark_as_results(run.home)
    outputs.mark()
