"""What a run says at its end, or in place of running."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from liefit_workflow.records import Record

PROGRESS = "{desc:<18}{bar} {n}/{total_fmt} jobs, {elapsed}"
MOST_FOUND = 20  # lines of transformations
MOST_CHANGES = 8
MOST_WARNINGS = 6
SECTIONS = {"figure": "figures", "fit": "fits", "dataset": "datasets"}  # by a job's wildcard


def of_custom_data(folder: Path, made: Sequence[Path]) -> str:
    made = [path for path in (*made, folder / "covariates.png") if path.exists()]
    lines = []
    if (table := folder / "transformations.csv") in made:
        rows = _rows(table)
        loose = [row for row in rows if row["stable"] == "False" and not row["plane_with"]]
        unstable = [row["transformation"] for row in loose]
        rows = sorted([row for row in rows if row not in loose], key=_plane) or rows
        lines += ["Found, with each one's share of the variation:", *map(_found, rows[:MOST_FOUND])]
        lines += [f"  and {len(rows) - MOST_FOUND} more"] * (len(rows) > MOST_FOUND)
        if unstable and rows != loose:
            lines.append(f"  Unstable, and so left out here: {', '.join(unstable)}")
    if (table := folder / "score.csv") in made:
        lines.append(_rows(table)[0]["verdict"])
    names = ", ".join(str(path.relative_to(folder)) for path in made)
    return "\n".join([*lines, f"The results are in {folder}:", f"  {names}"])


def of_plan(jobs: Sequence[Record]) -> str:
    pending = [job for job in jobs if job["pending"]]
    if not pending:
        return "Nothing to do: every result is up to date."
    changes = list(dict.fromkeys(change for job in pending for change in _changes(job)))
    lines = [f"Changed: {change}" for change in changes[:MOST_CHANGES]]
    lines += [f"  and {len(changes) - MOST_CHANGES} more"] * (len(changes) > MOST_CHANGES)
    counts = Counter(job["rule"] for job in pending)
    listed = (rule if count == 1 else f"{rule} × {count}" for rule, count in counts.items())
    lines.append(f"{len(pending)} of {len(jobs)} jobs would run: {', '.join(listed)}.")
    known = [job["seconds"] for job in pending if job["then"]]
    if known:
        which = "They" if len(known) == len(pending) else f"{len(known)} of them"
        lines.append(f"{which} took {duration(sum(known))} last time, one after another.")
    if len(known) < len(pending):
        lines.append(f"{len(pending) - len(known)} have not run before.")
    return "\n".join(lines)


def of_run(jobs: Sequence[Record], warnings: Sequence[str], seconds: float, log: Path) -> str:
    said = list(dict.fromkeys(warnings))
    lines = [f"Warning: {warning}" for warning in said[:MOST_WARNINGS]]
    if len(said) > MOST_WARNINGS:
        lines.append(f"{len(said) - MOST_WARNINGS} more warnings are in the logs.")
    count = sum(job["pending"] for job in jobs)
    ran = f"Ran {count} of {len(jobs)} jobs in {duration(seconds)}; the log is {log}."
    return "\n".join([*lines, ran if count else "Everything was up to date."])


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def _rows(path: Path) -> list[dict[str, str]]:
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _plane(row: dict[str, str]) -> int:
    return min(int(row["transformation"]), int(row["plane_with"])) if row["plane_with"] else -1


def _found(row: dict[str, str]) -> str:
    mark = f"stable only as a plane, with {row['plane_with']}" if row["plane_with"] else "unstable"
    notes = [mark] * (row["stable"] == "False")
    notes += [f"follows {row['follows']}"] * bool(row["follows"])
    text = "; ".join([row["name"], *notes])
    return f"{row['transformation']:>4}  {float(row['share']):4.0%}  {text}"


def _changes(job: Record) -> Iterator[str]:
    then = job["then"]
    now = job["now"]
    if not then:
        return
    wildcard = next((name for name in SECTIONS if name in job["wildcards"]), None)
    owner = f"{SECTIONS[wildcard]}.{job['wildcards'][wildcard]}" if wildcard else job["rule"]
    before: dict[str, Any] = then["settings"]
    for key in sorted(before.keys() | now["settings"].keys()):
        if (old := before.get(key)) != (new := now["settings"].get(key)):
            of_data = key in ("content", "revision")
            yield f"the data of {owner}" if of_data else f"{owner}.{key}: {old} → {new}"
    if then["code"] != now["code"]:
        yield f"the code of {job['rule']}"
