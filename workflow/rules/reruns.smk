# What makes a job run again. liefit_workflow/tasks.py says why each rule has a task as an input.

from liefit.learn.run.plan import is_due, plan
from liefit.learn.run.tasks import ALIGNING_CODE, FITTING_CODE, LIBRARY, RECORDS, Task, code_hash
from liefit_workflow import tasks

# The folders of code that a job depends on, beside its script.
PACKAGE = Path(tasks.__file__).parent
FITTING = (*FITTING_CODE, *sorted(LIBRARY.glob("*.py")), *sorted(PACKAGE.glob("*.py")))
FITTING += (PACKAGE / "data",)
STUDYING = (*FITTING, LIBRARY / "sparse", PACKAGE / "baselines", PACKAGE / "studies")
DRAWING = (*STUDYING, PACKAGE / "plots")
ALIGNING = (*DRAWING, ALIGNING_CODE, LIBRARY / "cli")

SECTION_OF_WILDCARD = {"figure": "figures", "fit": "fits", "dataset": "datasets"}
STEPS = or_exit(plan, RUN) if CONFIG.images else []


def task(rule, settings={}, code=DRAWING, script=None):
    """Return the function for a rule's last input. `settings` may be a function of wildcards."""

    def task_file(wildcards):
        values = settings(wildcards) if callable(settings) else settings
        places = [*code, ROOT / "workflow" / "scripts" / f"{script or rule}.py"]
        if values.get("align"):
            places.append(ALIGNING_CODE)
        inputs = other_inputs(rule, wildcards)
        cause = {"settings": values, "code": code_hash(*places), "inputs": inputs}
        job = Task(rule, cause, record_path(rule, wildcards), owner_of(wildcards))
        return as_input(job, job.is_done())

    return task_file


def plot(rule, name):
    """Return the task of drawing a study's tables, by a function of `liefit_workflow.plots`."""
    return task(rule, lambda wildcards: {"plot": filled(name, **wildcards)}, script="study_figure")


def learning_task(rule, steps):
    """Return the task of some steps of `liefit learn`, whose own cache says if any is due."""

    def task_file(wildcards):
        settings = {key: value for step in steps for key, value in step.cause["settings"].items()}
        cause = {"settings": settings, "code": steps[-1].cause["code"]}
        job = Task(rule, cause, record_path(rule, wildcards))
        return as_input(job, not any(is_due(RUN, step) for step in steps))

    return task_file


def as_input(job, is_done):
    path = tasks.write_task(job)
    return ancient(path) if is_done else path


def record_path(rule, wildcards):
    """Name a job's record after its log, which rules that can make the same figure share."""
    log = Path(filled(getattr(rules, rule).log[0], **wildcards)).relative_to(LOGS)
    return str((HOME / RECORDS / log).with_suffix(".json").resolve())


def owner_of(wildcards):
    for wildcard, section in SECTION_OF_WILDCARD.items():
        if name := wildcards.get(wildcard):
            return f"{section}.{name}"
    return ""


def other_inputs(rule, wildcards):
    items = getattr(rules, rule).input[:-1]
    inputs = [item(wildcards) if callable(item) else filled(item, **wildcards) for item in items]
    return paths_from_home(inputs)


def paths_from_home(inputs):
    """List the paths in nested lists and dicts, spelled alike from any working folder."""
    if isinstance(inputs, (str, Path)):
        return [Path(os.path.relpath(inputs, HOME)).as_posix()]
    parts = inputs.values() if isinstance(inputs, dict) else inputs
    return sorted(path for part in parts for path in paths_from_home(part))
