"""The note that the download rule leaves of which data it found, and when that goes stale."""

import json
from pathlib import Path
from typing import Any

from liefit_workflow.data.sources import Source


def survey(source: Source, data_dir: Path) -> list[int] | None:
    """Return the sizes of the source's files and folders, or None while any is missing."""
    if not source.is_present(data_dir):
        return None
    paths = [path for path in source.paths(data_dir) if path.exists()]
    return [len(list(path.iterdir())) if path.is_dir() else path.stat().st_size for path in paths]


def read_receipt(path: str | Path) -> dict[str, Any]:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def revision(receipt: Path, source: Source, data_dir: Path, stand_ins: str) -> int:
    """Return a number that changes when the receipt no longer describes the data folder.

    The folder's state itself would not do as the job's parameter: the job changes it by
    downloading, and so would run twice.
    """
    if not receipt.exists():
        return 0
    noted = read_receipt(receipt)
    refused = noted["stand_in"] and stand_ins == "never"
    return noted["revision"] + (refused or noted["survey"] != survey(source, data_dir))
