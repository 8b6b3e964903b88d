"""A piece of cached work, and the record that it leaves among its results."""

import json
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import liefit
from liefit.io.storage import write_text

RECORDS = ".records"
LIBRARY = Path(liefit.__file__).parent
FITTING_CODE = (LIBRARY / "backend", LIBRARY / "io", LIBRARY / "imaging", LIBRARY / "learn")
ALIGNING_CODE = LIBRARY / "align"
CODE_SUFFIXES = (".py", ".cu", ".html", ".css", ".js", ".mplstyle", ".toml")


@dataclass
class Task:
    name: str
    cause: dict[str, Any]  # all that the results depend on: "settings", "code" and "inputs"
    record_path: str
    owner: str = ""  # the entry of the config that the settings belong to, such as "fits.digits"

    def __post_init__(self) -> None:
        self.cause = json.loads(json.dumps(self.cause))  # as a record has it, with no tuples

    def record(self) -> dict[str, Any]:
        """Return what the last attempt left: its cause, seconds and warnings, or its error."""
        path = Path(self.record_path)
        return json.loads(path.read_bytes()) if path.exists() else {}

    def is_done(self) -> bool:
        return self.record().get("cause") == self.cause

    def begin(self) -> None:
        """Drop the record, so that a kill leaves the task to be done again."""
        Path(self.record_path).unlink(missing_ok=True)

    def finish(self, seconds: float, warnings: list[str]) -> None:
        record = {"cause": self.cause, "seconds": seconds, "warnings": warnings}
        write_text(self.record_path, json.dumps(record))

    def fail(self, error: str) -> None:
        write_text(self.record_path, json.dumps({"error": error}))


def value_hash(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def code_hash(*places: Path) -> str:
    """Return a hash that changes with any of these files, or with any code in these folders."""
    return value_hash([_hash_of_place(place) for place in places])


@cache
def _hash_of_place(place: Path) -> str:
    files = sorted(place.rglob("*")) if place.is_dir() else [place]
    code = [file.read_bytes() for file in files if file.suffix in CODE_SUFFIXES]
    return sha256(b"".join(code)).hexdigest()
