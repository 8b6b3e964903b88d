"""The workflow behind one progress bar, with its log in a file."""

import json
import os
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from tempfile import TemporaryDirectory

import click
from tqdm import tqdm

from liefit_workflow import records, shipped
from liefit_workflow.learning import summary
from liefit_workflow.records import Record, read_record

MOST_ERRORS = 3
PROGRESS = re.compile(r"(\d+) of (\d+) steps")
STARTED = re.compile(r"(?:local)?rule (\w+):")


def run(
    arguments: Sequence[str], log: Path, cores: int | None, profile: str | None, dry: bool
) -> Record:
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
        lines = plan_path.read_text("utf-8").splitlines() if plan_path.exists() else []
        noted = {key: entry for line in reversed(lines) for key, entry in json.loads(line).items()}
        plan = noted.pop("plan", {})
        text = log.read_text("utf-8")
    # Snakemake lists the inputs of each job that it runs, and the task's file is one.
    jobs = [job | {"pending": name in text} for name, job in noted.items()]
    done = [read_record(Path(job["record"])) for job in jobs]
    if status:
        errors = [done[i].get("error") for i, job in enumerate(jobs) if job["pending"]]
        cause = "\n".join(list(dict.fromkeys(filter(None, errors)))[:MOST_ERRORS])
        cause = cause or _last_words(text, plan)
        raise ValueError(cause if dry else f"{cause}\nThe full log is {log}.")
    if dry:
        click.echo(summary.of_plan(jobs))
        return {}
    said = [warning for record in done for warning in record.get("warnings", ())]
    click.echo(summary.of_run(jobs, said, time.monotonic() - start, log))
    return plan


def _profile(name: str) -> str:
    """One that the package ships may go by its name alone."""
    ours = shipped.root() / "workflow" / "profiles" / name
    return str(ours) if ours.is_dir() and not Path(name).exists() else name


def _followed(command: list[str], log: Path, plan_path: Path, quiet: bool) -> int:
    log.parent.mkdir(parents=True, exist_ok=True)
    environment = os.environ | {records.PLAN: str(plan_path), "PYTHONIOENCODING": "utf-8"}
    with (
        log.open("w", 1, "utf-8") as file,
        tqdm(
            desc="planning", bar_format=summary.PROGRESS, leave=False, disable=quiet or None
        ) as bar,
        Popen(command, stdout=PIPE, stderr=STDOUT, env=environment) as process,
    ):
        for line in (data.decode(errors="replace") for data in process.stdout or ()):
            file.write(line)
            if done := PROGRESS.match(line):
                bar.n, bar.total = map(int, done.groups())
            elif started := STARTED.match(line):
                bar.set_description_str(started[1])
            bar.update(0)
    return process.returncode


def _last_words(text: str, plan: Record) -> str:
    """The cause of a failure, from the log."""
    if unknown := re.search(r"No rule to produce (\S+)", text):
        return f"there is no figure {unknown[1]!r}. There are: {', '.join(plan['figures'])}."
    if killed := re.search(r"Error in rule (\w+)", text):
        return f"the job {killed[1]} was stopped from outside, perhaps for lack of memory or time"
    text = text.rpartition("Error in the config or its data:")[2]
    chatter = (" ", "Traceback", "Using ", "Config file ")
    lines = [line for line in text.splitlines() if line and not line.startswith(chatter)]
    return "\n".join(lines[-5:])
