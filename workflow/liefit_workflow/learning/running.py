"""The steps that are due, in this process, behind one progress bar."""

import gc
import json
import logging
import time

from liefit.data import storage
from tqdm import tqdm

from liefit_workflow.learning import causes, summary
from liefit_workflow.learning.claims import check_claims, claim_results
from liefit_workflow.learning.run import Run
from liefit_workflow.logs import log_to
from liefit_workflow.records import Record, forget, read_record

log = logging.getLogger("liefit")


def learn(run: Run, dry: bool = False) -> str:
    """Returns what to tell the user."""
    start = time.monotonic()
    if not run.options.overwrite:
        check_claims({run.home / "source.txt": run.source})
    steps = causes.plan(run)
    if dry:
        return summary.of_plan(steps)
    log_path = run.home / "logs/run.log"
    if due := [step for step in steps if step["pending"]]:
        claim_results(run)
        forget(run.home, "job")
        warned = log_to(log_path)
        for step in (bar := tqdm(due, bar_format=summary.PROGRESS, leave=False, disable=None)):
            bar.set_description_str(step["rule"])
            _carry_out(run, step, warned)
    said = [line for step in steps for line in read_record(step["record"])["warnings"]]
    found = summary.of_custom_data(run.home, [run.home / name for name in run.results])
    return f"{summary.of_run(steps, said, time.monotonic() - start, log_path)}\n{found}"


def _carry_out(run: Run, step: Record, warned: list[str]) -> None:
    from liefit_workflow.learning.steps import STEPS  # which takes seconds to import

    gc.freeze()  # or the collector sweeps those modules again and again, and a fork copies them
    start = time.monotonic()
    warned.clear()
    log.info("rule %s:", step["rule"])
    step["record"].unlink(missing_ok=True)  # so that a kill leaves the step due
    STEPS[step["rule"]](run)
    record = {"cause": step["now"], "seconds": time.monotonic() - start, "warnings": warned}
    storage.write_text(step["record"], json.dumps(record))
