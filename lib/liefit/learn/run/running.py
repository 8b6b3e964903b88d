"""The function behind `liefit learn`, which the workflow's rules call too."""

import time
from pathlib import Path

from tqdm import tqdm

from liefit.learn.run import summary
from liefit.learn.run.claims import check_claim, claim_results
from liefit.learn.run.folder import Run
from liefit.learn.run.logs import log, logged_to
from liefit.learn.run.options import Options
from liefit.learn.run.plan import is_due, plan
from liefit.learn.run.tasks import Task


def learn(options: Options, dry_run: bool = False, only_read: bool = False) -> str:
    """Carry out the steps that are due, and return what to tell the user.

    With `only_read` it stops once the images are read, when a cluster can size the fit's job.
    """
    start = time.monotonic()
    run = Run(options)
    if not options.overwrite:
        check_claim(run.source_note, run.source)
    tasks = plan(run)[:1] if only_read else plan(run)
    due = [task for task in tasks if is_due(run, task)]
    if dry_run:
        return summary.describe_plan(due)
    log_path = run.home / "logs/run.log"
    if due:
        claim_results(run)
        _carry_out(run, due, log_path)
    ran = summary.describe_run(tasks, len(due), time.monotonic() - start, log_path)
    return f"{ran}\n{summary.describe_results(run.home, run.results)}"


def _carry_out(run: Run, due: list[Task], log_path: Path) -> None:
    # These take seconds to import, which a run with nothing to do need not wait for.
    from liefit.learn.run.choices import check_choices
    from liefit.learn.run.steps import STEPS

    first_after_reading = next((task for task in due if task.name != "read"), None)
    bar = tqdm(due, bar_format=summary.PROGRESS, leave=False, disable=None)
    with logged_to(log_path) as warnings, bar:
        for task in bar:
            bar.set_description_str(task.name)
            log.info("Step: %s", task.name)
            if task is first_after_reading:
                check_choices(run)
            start = time.monotonic()
            warnings.clear()
            task.begin()
            STEPS[task.name](run)
            task.finish(time.monotonic() - start, warnings)
