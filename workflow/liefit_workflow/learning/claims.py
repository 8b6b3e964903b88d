"""The user's paths: what they hold, and whose results a folder has."""

from pathlib import Path

from liefit.data import storage
from liefit.data.files import RESULTS_MARK, content_digest, metadata_file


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
        if note.exists() and (first := note.read_text("utf-8")) != str(source):
            raise ValueError(
                f"{note.parent} holds the results of {first}, not of {source}. Give another --out "
                f"(or name=SOMETHING to --config) to keep both, or delete {note} to replace them."
            )


def stake_claims(claims: dict[Path, Path], results: Path) -> None:
    for note, source in claims.items():
        storage.write_text(note, str(source))
    results.mkdir(parents=True, exist_ok=True)
    (results / RESULTS_MARK).touch()
