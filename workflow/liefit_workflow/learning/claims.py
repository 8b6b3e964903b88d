"""The user's paths: what they hold, and whose results a folder has."""

from pathlib import Path

from liefit.io import storage
from liefit.io.files import RESULTS_MARK, as_text, content_digest, files_under, metadata_file
from liefit.io.outputs import LEDGER

from liefit_workflow.learning.run import OPTIONAL, Run

# Beside the results. They are the run's own once it has the folder.
WORKING_FILES = ("logs/run.log", "settings.json", "dictionary.npz", "dictionary.png")


def digest(path: str | None, metadata: str | None = None) -> str | None:
    """Of the content, since dates tell nothing of a copied or restored file."""
    if path is None:
        return None
    places = [Path(path).expanduser(), *filter(None, [metadata_file(path, metadata)])]
    if missing := [place for place in places if not place.exists()]:
        raise ValueError(f"{missing[0]} does not exist")
    return "".join(map(content_digest, places))


def images_digest(path: Path) -> str:
    """Without their metadata, which no fit sees."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    return content_digest(path)


def check_folder(out: Path, source: Path) -> None:
    if source.is_relative_to(out.resolve()):
        raise ValueError(
            f"the images lie in {out.resolve()}; give the results a folder of their own"
        )


def check_claims(claims: dict[Path, Path]) -> None:
    """Each key is a note of the path whose results lie beside it."""
    for note, source in claims.items():
        if note.exists() and (first := as_text(note.read_text("utf-8"))) != as_text(str(source)):
            raise ValueError(
                f"{note.parent} holds the results of {first}, not of {source}. Give another --out "
                f"(or name=SOMETHING to --config) to keep both, or delete {note} to replace them."
            )


def stake_claims(claims: dict[Path, Path], results: Path) -> None:
    for note, source in claims.items():
        storage.write_text(note, as_text(str(source)))
    results.mkdir(parents=True, exist_ok=True)
    if not files_under(results):  # the mark would hide the user's own images
        (results / RESULTS_MARK).touch()


def claim_results(run: Run) -> None:
    """Before a run writes anything: refuse what it may not replace, and take the folder."""
    outputs = run.outputs()
    note = run.home / "source.txt"
    results = [
        *run.reported,
        *map(run.home.joinpath, OPTIONAL),
        *run.home.glob("animations/transformation-*.gif"),
    ]
    results = [path for path in results if path != run.home / "animations"]
    if note.exists() and not (run.home / LEDGER).exists():  # releases of format 2 kept none
        outputs.adopt(path for path in results if path.is_file())
    if not note.exists():
        results += [run.home / name for name in WORKING_FILES] + [run.work / "model.npz"]
    outputs.check_apart()
    outputs.check({path.relative_to(run.home).as_posix() for path in results})
    stake_claims({note: run.source}, run.home)
    outputs.adopt([])
    outputs.mark()
