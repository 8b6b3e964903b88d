"""What made each result, kept among the results, so that it holds from any folder.

Snakemake keeps its own notes in the folder that it runs in, under each path as it was spelled. With
no note it takes a result to be current. So each job gets its task as an input file, which is newer
than the job's outputs exactly when its record differs.
"""

import json
import os
from hashlib import sha1
from pathlib import Path
from typing import Any

from liefit.io import storage

FOLDER = ".records"
Record = dict[str, Any]
PLAN = "LIEFIT_PLAN"  # a variable that names a file, in which the command wants the list of jobs
TASKS = Path(".snakemake/tasks")


def task_file(root: Path, rule: str, wildcards: dict[str, str], asked: Record) -> str:
    """`asked` is all that the job's result depends on, beside the content of its inputs."""
    place = record_path(root, f"job-{_short([rule, wildcards])}")
    task = json.loads(json.dumps({"record": str(place.resolve()), "cause": asked}))
    # In a new folder, by its full path: Snakemake lists a folder once, and would miss a later file.
    path = (TASKS / _short(task) / "task.json").absolute()
    if not path.exists():
        storage.write_text(path, json.dumps(task))
    record = read_record(place)
    os.utime(path, (0, 0) if record.get("cause") == task["cause"] else None)
    job = {"rule": rule, "wildcards": wildcards, "record": task["record"], "now": task["cause"]}
    note({path.parent.name: job | {"then": record.get("cause"), "seconds": record.get("seconds")}})
    return str(path)


def record_path(home: Path, name: str) -> Path:
    return home / FOLDER / f"{name}.json"


def forget(home: Path, kind: str) -> None:
    """Steps and the workflow's jobs write the same files, so each voids the other's records."""
    for record in (home / FOLDER).glob(f"{kind}-*"):
        record.unlink()


def read_record(path: Path) -> Record:
    return json.loads(path.read_bytes()) if path.exists() else {}


def note(entry: Record) -> None:
    """For the command, if one is following this run."""
    if plan := os.environ.get(PLAN):
        with open(plan, "a", encoding="utf-8") as file:
            print(json.dumps(entry), file=file)


def paths_within(root: Path, found: Any) -> list[str]:
    """The paths in what an input function gave, spelled from `root`."""
    if isinstance(found, str | Path):
        return [Path(os.path.relpath(found, root)).as_posix()]
    parts = found.values() if isinstance(found, dict) else found
    return sorted(path for part in parts for path in paths_within(root, part))


def _short(value: Any) -> str:
    return sha1(json.dumps(value, sort_keys=True).encode(), usedforsecurity=False).hexdigest()[:20]
