"""What each step of a run depends on, so that it runs again only when that has changed."""

from typing import Any

from liefit.learn.run.claims import digest
from liefit.learn.run.folder import Run
from liefit.learn.run.tasks import ALIGNING_CODE, FITTING_CODE, Task, code_hash, value_hash

EARLIER_STEPS = {
    "read": [],
    "fit": ["read"],
    "measure": ["fit"],
    "check": ["fit"],
    "report": ["measure", "check"],
}
REPORT_OPTIONS = {"names", "colour_by", "colours", "classes", "label_column", "group", "findings"}
REPORT_OPTIONS |= {"show", "examples", "named_columns"}


def plan(run: Run) -> list[Task]:
    """Return the steps that the run has, in order."""
    settings = _settings_by_step(run)
    tasks: dict[str, Task] = {}
    for step in run.files_by_step:
        earlier = [tasks[name].cause for name in EARLIER_STEPS[step] if name in tasks]
        code = [*FITTING_CODE]
        # The aligner's code also relates the covariates.
        if settings["read"]["align"] or step == "report":
            code.append(ALIGNING_CODE)
        cause = {
            "settings": settings[step],
            "code": code_hash(*code),
            "inputs": value_hash(earlier),
        }
        tasks[step] = Task(step, cause, str(run.record_path(step)))
    return list(tasks.values())


def is_due(run: Run, task: Task) -> bool:
    return not task.is_done() or not all(path.exists() for path in run.files_by_step[task.name])


def _settings_by_step(run: Run) -> dict[str, dict[str, Any]]:
    options = run.options
    metadata = digest(run.metadata_file)
    reading = options.reading() | {"content": [digest(run.source), digest(options.pairs)]}
    # No fit sees the metadata, so a change to it must not read the images again.
    reading["metadata"] = None
    if run.metadata_file:
        reading["label_column"] = None
    paths = [str(run.home.resolve()), str(run.source)]  # the explorer's commands name them
    return {
        "read": reading,
        "fit": run.arguments,
        "measure": {} if run.is_warp else {"n_measured": options.n_measured},
        "check": {"seed": options.seed, "group": options.group and [options.group, metadata]},
        "report": options.model_dump(include=REPORT_OPTIONS)
        | {"content": metadata, "paths": paths},
    }
