"""The workflow behind one progress bar, with its log in a file."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from tqdm import tqdm

from liefit.pipeline import records, shipped, summary

MOST_WARNINGS = 6
MOST_ERRORS = 3
PROGRESS = re.compile(r"(\d+) of (\d+) steps")
STARTED = re.compile(r"(?:local)?rule (\w+):")


def run(
    arguments: Sequence[str], log: Path, cores: int | None, profile: str | None, dry: bool
) -> records.Record:
    """The plan that was carried out. A failure raises its cause."""
    # Outputs are written atomically, so that no lock is needed, and a kill leaves none behind.
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(shipped.root() / "Snakefile")]
    command += ["--nolock", "--nocolor", *["--dry-run"] * dry]
    command += ["--profile", _profile(profile)] if profile else []
    command += ["--cores", str(cores or "all")] if cores or not profile else []
    start = time.monotonic()
    with TemporaryDirectory() as scratch:
        plan_path = Path(scratch, "plan.json")
        log = Path(scratch, "dry-run.log") if dry else log
        status = _followed([*command, *arguments], log, plan_path, dry)
        plan = records.read(plan_path)
        if dry and not status:
            click.echo(summary.of_plan(plan["jobs"]))
            return {}
        notes = [(job, records.read(Path(job["record"]))) for job in plan.get("jobs", ())]
        if status:
            raise ValueError(
                _causes(plan, notes, log) + ("" if dry else f"\nThe full log is {log}.")
            )
    said = dict.fromkeys(warning for _, record in notes for warning in record.get("warnings", ()))
    for warning in list(said)[:MOST_WARNINGS]:
        click.echo(f"Warning: {warning}")
    if len(said) > MOST_WARNINGS:
        click.echo(f"{len(said) - MOST_WARNINGS} more warnings are in the jobs' logs.")
    count = sum(job["pending"] for job, _ in notes)
    took = summary.duration(time.monotonic() - start)
    click.echo(
        f"Ran {count} of {len(notes)} jobs in {took}; the log is {log}."
        if count
        else "Everything was up to date."
    )
    return plan


def _profile(name: str) -> str:
    """One that the package ships may go by its name alone."""
    ours = shipped.root() / "workflow" / "profiles" / name
    return str(ours) if ours.is_dir() and not Path(name).exists() else name


def _followed(command: list[str], log: Path, plan_path: Path, quiet: bool) -> int:
    log.parent.mkdir(parents=True, exist_ok=True)
    environment = os.environ | {records.PLAN: str(plan_path), "PYTHONIOENCODING": "utf-8"}
    layout = "{desc:<18}{bar} {n}/{total_fmt} jobs, {elapsed}"
    with (
        log.open("w", 1, "utf-8") as file,
        tqdm(desc="planning", bar_format=layout, leave=False, disable=quiet or None) as bar,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        for line in process.stdout or ():
            file.write(line)
            if done := PROGRESS.match(line):
                bar.n, bar.total = map(int, done.groups())
            elif started := STARTED.match(line):
                bar.set_description_str(started[1])
            bar.update(0)
    return process.returncode


def _causes(
    plan: records.Record, notes: list[tuple[records.Record, records.Record]], log: Path
) -> str:
    """What the jobs said as they failed; or else the log's last words."""
    errors = [record["error"] for job, record in notes if job["pending"] and "error" in record]
    if errors:
        return "\n".join(list(dict.fromkeys(errors))[:MOST_ERRORS])
    text = log.read_text("utf-8")
    if unknown := re.search(r"No rule to produce (\S+)", text):
        return f"there is no figure {unknown[1]!r}. There are: {', '.join(plan['figures'])}."
    if killed := re.search(r"Error in rule (\w+)", text):
        return f"the job {killed[1]} was stopped from outside, perhaps for lack of memory or time"
    text = text.rpartition("Error in the config or its data:")[2]
    lines = [
        line
        for line in text.splitlines()
        if line and not line.startswith((" ", "Traceback", "Using ", "Config file "))
    ]
    return "\n".join(lines[-5:])
