"""The workflow behind one progress bar, with its log in a file."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory
from typing import IO, Any

import click
from liefit.learn.run import summary
from liefit.learn.run.tasks import Task
from tqdm import tqdm

from liefit_workflow import shipped
from liefit_workflow.tasks import TASK_FILE, read_task

MOST_ERRORS = 3
Event = dict[str, Any]  # as snakemake_logger_plugin_liefit prints it


def run(
    arguments: Sequence[str], log: Path, cores: int | None, profile: str | None, dry_run: bool
) -> dict[str, list[str]]:
    """Run Snakemake and say what it did. Return the overview that the Snakefile logs."""
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(shipped.root() / "Snakefile")]
    # Outputs are written atomically, so that no lock is needed, and a kill leaves none behind.
    command += ["--nolock", "--logger", "liefit"]
    if profile:
        command += ["--profile", shipped.profile_path(profile)]
    if cores or not profile:
        command += ["--cores", str(cores or "all")]
    start = time.monotonic()
    with TemporaryDirectory() as scratch:
        if dry_run:
            command.append("--dry-run")
            log = Path(scratch, "dry-run.log")
        status, events = _follow([*command, *arguments], log, quiet=dry_run)
        overviews = (event["overview"] for event in events if event["overview"])
        overview: dict[str, list[str]] = next(overviews, {})
        if status:
            cause = _cause_of_failure(events, overview) or log.read_text("utf-8")[-500:].strip()
            raise ValueError(cause if dry_run else f"{cause}\nThe full log is {log}.")
    tasks = _tasks_in(events, "job_info")
    if dry_run:
        click.echo(summary.describe_plan(sorted(tasks, key=lambda task: task.name)))
    else:
        click.echo(summary.describe_run(tasks, len(tasks), time.monotonic() - start, log))
    return overview


def _follow(command: list[str], log: Path, quiet: bool) -> tuple[int, list[Event]]:
    """Return Snakemake's exit status, and all that it logged."""
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text("")
    events = []
    bar = tqdm(desc="planning", bar_format=summary.PROGRESS, leave=False, disable=quiet or None)
    with (
        bar,
        log.open("a", 1, "utf-8", "backslashreplace") as file,
        Popen(command, stdout=PIPE, stderr=file, text=True, errors="replace") as process,
    ):
        for event in _events(process.stdout or (), file):
            events.append(event)
            if event["event"] == "progress":
                bar.n, bar.total = event["done"], event["total"]
            elif event["event"] == "job_info":
                bar.set_description_str(event["rule_name"])
            bar.update(0)
    return process.returncode, events


def _events(lines: Any, log: IO[str]) -> Iterator[Event]:
    """Yield the plugin's events. Their text goes to the log, with whatever the jobs print."""
    for line in lines:
        printed, start, rest = line.partition('{"levelname"')
        log.write(printed)
        if start:
            event = json.loads(start + rest)
            print(event["text"], file=log)
            yield event


def _tasks_in(events: list[Event], kind: str) -> list[Task]:
    inputs = (path for event in events if event["event"] == kind for path in event["input"])
    return [read_task(path) for path in dict.fromkeys(inputs) if Path(path).name == TASK_FILE]


def _cause_of_failure(events: list[Event], overview: dict[str, list[str]]) -> str:
    if failed := _tasks_in(events, "job_error"):
        stopped = "the job {} was stopped from outside, perhaps for lack of memory or time"
        errors = [task.record().get("error") or stopped.format(task.name) for task in failed]
        return "\n".join(list(dict.fromkeys(errors))[:MOST_ERRORS])
    for event in events:
        if event["exception"] == "MissingRuleException":
            unknown = event["message"].partition(" (if you")[0].splitlines()[-1]
            return f"{unknown}. There are: {', '.join(overview['figures'])}."
        if event["levelname"] == "ERROR":
            return event["message"]
    return ""
