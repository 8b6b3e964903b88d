"""What made each result, kept among the results, so that it holds from any folder.

Snakemake keeps its own notes in the folder that it runs in, under each path as it was spelled. With
no note it takes a result to be current.
"""

import json
import os
from collections.abc import Iterable
from hashlib import sha1
from pathlib import Path
from typing import Any

FOLDER = ".records"
PLAN = "LIEFIT_PLAN"  # a variable that names a file, in which the command wants the list of jobs
Record = dict[str, Any]


def place(root: Path, output: str) -> Path:
    """Of the record of the job whose first output that is."""
    name = sha1(os.fsencode(_within(root, output)), usedforsecurity=False).hexdigest()[:20]
    return root / FOLDER / f"{name}.json"


def cause(root: Path, task: str, inputs: Iterable[str]) -> Record:
    """All that a job's result depends on, beside the content of its inputs."""
    return json.loads(task) | {"inputs": sorted(_within(root, path) for path in inputs)}


def read(path: Path) -> Record:
    return json.loads(path.read_bytes()) if path.exists() else {}


def enforce(dag_class: Any, root: Path, about: Record) -> None:
    """Make Snakemake run each job whose record differs from what is now asked of it.

    It has no hook between building its graph and choosing the jobs, so that step is wrapped.
    `about` goes into the plan, for the command's closing words.
    """
    choose = dag_class.update_needrun
    plan = os.environ.pop(PLAN, None)

    def write_plan(jobs: list[Record]) -> None:
        if plan:
            Path(plan).write_text(json.dumps(about | {"jobs": jobs}), "utf-8")

    async def choose_once_checked(dag: Any, *arguments: Any, **named: Any) -> None:
        dag_class.update_needrun = choose
        jobs = {
            job: _described(job, root)
            for level in dag.toposorted()
            for job in level
            if job.output and job.params.get("task")
        }
        for job, described in jobs.items():
            if described["then"] != described["now"]:
                dag.forcefiles.update(job.output)
        await choose(dag, *arguments, **named)
        write_plan([described | {"pending": dag.needrun(job)} for job, described in jobs.items()])

    write_plan([])
    dag_class.update_needrun = choose_once_checked


def _described(job: Any, root: Path) -> Record:
    path = place(root, job.output[0])
    record = read(path)
    return {
        "rule": job.rule.name,
        "wildcards": dict(job.wildcards.items()),
        "record": str(path.resolve()),
        "log": str(Path(job.log[0]).resolve()),
        "then": record.get("cause"),
        "now": cause(root, job.params.task, job.input),
        "seconds": record.get("seconds"),
    }


def _within(root: Path, path: str) -> str:
    return Path(os.path.relpath(path, root)).as_posix()
