"""What a run says at its end, or in place of running."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from liefit.learn.run.tasks import Task

PROGRESS = "{desc:<18}{bar} {n}/{total_fmt} jobs, {elapsed}"
MOST_TRANSFORMATIONS = 20
MOST_CHANGES = 8
MOST_WARNINGS = 6
Row = dict[str, str]


def describe_results(folder: Path, names: Sequence[str]) -> str:
    """Say what was learned, and which of the named files the folder has."""
    present = [name for name in (*names, "covariates.png") if (folder / name).exists()]
    lines = []
    if "transformations.csv" in present:
        lines += _transformation_lines(_read_rows(folder / "transformations.csv"))
    if "score.csv" in present:
        lines.append(_read_rows(folder / "score.csv")[0]["verdict"])
    return "\n".join([*lines, f"The results are in {folder}:", f"  {', '.join(present)}"])


def describe_plan(due: Sequence[Task]) -> str:
    if not due:
        return "Nothing to do: every result is up to date."
    changes = list(dict.fromkeys(change for task in due for change in _changes(task)))
    lines = _at_most([f"Changed: {change}" for change in changes], MOST_CHANGES)
    counts = Counter(task.name for task in due)
    listed = (name if count == 1 else f"{name} × {count}" for name, count in counts.items())
    lines.append(f"{_jobs(len(due))} would run: {', '.join(listed)}.")
    times = [task.record()["seconds"] for task in due if "cause" in task.record()]
    if times:
        which = "They" if len(times) == len(due) else f"{len(times)} of them"
        lines.append(f"{which} took {_duration(sum(times))} last time, one after another.")
    if len(times) < len(due):
        lines.append(f"{len(due) - len(times)} have not run before.")
    return "\n".join(lines)


def describe_run(tasks: Sequence[Task], n_run: int, seconds: float, log: Path) -> str:
    """Repeat the tasks' warnings, and say how much was done."""
    ran = f"Ran {_jobs(n_run)} in {_duration(seconds)}; the log is {log}."
    return "\n".join([*_warning_lines(tasks), ran if n_run else "Everything was up to date."])


def _warning_lines(tasks: Sequence[Task]) -> list[str]:
    warnings = dict.fromkeys(text for task in tasks for text in task.record().get("warnings", ()))
    return _at_most([f"Warning: {text}" for text in warnings], MOST_WARNINGS)


def _at_most(lines: list[str], count: int) -> list[str]:
    return lines if len(lines) <= count else [*lines[:count], f"  and {len(lines) - count} more"]


def _jobs(count: int) -> str:
    return "1 job" if count == 1 else f"{count} jobs"


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def _read_rows(path: Path) -> list[Row]:
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _transformation_lines(rows: list[Row]) -> list[str]:
    """List the stable transformations and planes; or all of them, if none is stable."""
    trusted = [row for row in rows if row["stable"] != "False" or row["plane_with"]]
    listed = [_transformation_line(row) for row in sorted(trusted or rows, key=_plane)]
    lines = ["Found, with each one's share of the variation:"]
    lines += _at_most(listed, MOST_TRANSFORMATIONS)
    unstable = [row["transformation"] for row in rows if row not in trusted]
    if trusted and unstable:
        lines.append(f"  Unstable, and so left out here: {', '.join(unstable)}")
    return lines


def _plane(row: Row) -> int:
    return min(int(row["transformation"]), int(row["plane_with"])) if row["plane_with"] else -1


def _transformation_line(row: Row) -> str:
    parts = [row["name"]]
    if row["plane_with"]:
        parts.append(f"stable only as a plane, with {row['plane_with']}")
    elif row["stable"] == "False":
        parts.append("unstable")
    if row["follows"]:
        parts.append(f"follows {row['follows']}")
    return f"{row['transformation']:>4}  {float(row['share']):4.0%}  {'; '.join(parts)}"


def _changes(task: Task) -> Iterator[str]:
    """Say how the task differs from its last run."""
    if not (last := task.record().get("cause")):
        return
    owner = task.owner or task.name
    before, after = last["settings"], task.cause["settings"]
    for key in sorted(before.keys() | after.keys()):
        if before.get(key) == after.get(key):
            continue
        if key in ("content", "revision"):
            yield f"the data of {owner}"
        else:
            yield f"{owner}.{key}: {before.get(key)} → {after.get(key)}"
    if last["code"] != task.cause["code"]:
        yield f"the code of {task.name}"
