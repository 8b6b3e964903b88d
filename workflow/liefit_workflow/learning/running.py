"""The steps that are due, with no Snakemake, behind one progress bar."""

import gc
import json
import logging
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from liefit.backend import free_gpu_bytes
from liefit.backend.forking import meanwhile
from liefit.io import storage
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
        _carry_all_out(run, due, warned)
    said = [line for step in steps for line in read_record(step["record"])["warnings"]]
    found = summary.of_custom_data(run.home, [run.home / name for name in run.results])
    return f"{summary.of_run(steps, said, time.monotonic() - start, log_path)}\n{found}"


def _carry_all_out(run: Run, due: list[Record], warned: list[str]) -> None:
    """A warp's fit on the CPU leaves cores idle, on which a fork fits the halves."""
    work: dict[str, Callable[[], None]]
    work = {step["rule"]: partial(_carry_out, run, step, warned) for step in due}
    device = run.arguments.get("device", run.options.device)
    idle = run.options.estimator == "warp" and free_gpu_bytes(device) is None
    with ExitStack() as fork:
        for name in (bar := tqdm(work, bar_format=summary.PROGRESS, leave=False, disable=None)):
            bar.set_description_str(name)
            if name == "fit" and idle and "check" in work:
                fork.enter_context(meanwhile(work["check"]))
                work["check"] = fork.close  # which waits for it
            work[name]()


def _carry_out(run: Run, step: Record, warned: list[str]) -> None:
    gc.disable()
    from liefit_workflow.learning.steps import STEPS  # which takes seconds to import

    gc.freeze()  # or the collector sweeps those modules again and again, and a fork copies them
    gc.enable()
    start = time.monotonic()
    warned.clear()
    log.info("rule %s:", step["rule"])
    step["record"].unlink(missing_ok=True)  # so that a kill leaves the step due
    STEPS[step["rule"]](run)
    record = {"cause": step["now"], "seconds": time.monotonic() - start, "warnings": warned}
    storage.write_text(step["record"], json.dumps(record))
