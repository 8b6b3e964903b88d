"""The file that tells a job its settings, and whose date tells Snakemake that they have changed.

Snakemake's trigger for changed params reads notes in the working folder, and takes a result with no
note to be current. Its trigger for a newer input holds from any folder. So a job's task is written
anew as one of its inputs, which the rule marks `ancient` if the results' record has the same task.
"""

import json
from dataclasses import asdict
from pathlib import Path

from liefit.io.storage import write_text
from liefit.learn.run.tasks import Task, value_hash

TASK_FILE = "task.json"


def write_task(task: Task) -> str:
    # Each has a new folder, since Snakemake lists a folder once and would miss a later file.
    path = Path(".snakemake/tasks", value_hash(asdict(task)), TASK_FILE).absolute()
    write_text(path, json.dumps(asdict(task)))
    return str(path)


def read_task(path: str) -> Task:
    return Task(**json.loads(Path(path).read_bytes()))
