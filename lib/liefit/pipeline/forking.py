"""Local jobs as forks of one process that has imported the libraries, which takes seconds."""

import atexit
import multiprocessing
import os
import runpy
import signal
import sys
import tempfile
from typing import Any

from snakemake.exceptions import WorkflowError
from threadpoolctl import threadpool_limits

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PJRT_NPROC")  # the last is JAX's


def fork_scripts(script_class: Any) -> None:
    """Make Snakemake's Python scripts fork, unless they have an environment of their own."""
    from multiprocessing import forkserver

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["liefit.pipeline.preloaded"])
    # glibc would hand each large temporary back, and fault its pages in again for the next.
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**28))
    forkserver.ensure_running()  # now, so that it imports while Snakemake plans
    atexit.register(os.kill, forkserver._forkserver._forkserver_pid, signal.SIGTERM)  # type: ignore[attr-defined]
    execute = script_class.execute_script

    def execute_forked(script: Any, fname: str, edit: bool = False) -> None:
        if script.conda_env or script.container_img or script.env_modules:
            return execute(script, fname, edit)
        job = context.Process(
            target=_run, args=(fname, script.threads, script.resources.get("tmpdir"))
        )
        job.start()
        job.join()
        if job.exitcode:
            raise WorkflowError(f"The job ended with status {job.exitcode}.")

    script_class.execute_script = execute_forked


def _run(path: str, threads: int, scratch: str | None) -> None:
    os.environ |= dict.fromkeys(THREAD_LIMITS, str(threads))
    tempfile.tempdir = scratch
    threadpool_limits(threads)
    atexit._clear()
    try:
        runpy.run_path(path, run_name="__main__")
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(1)
    except KeyboardInterrupt:
        atexit._clear()  # so that no record says that the job has ended well
        sys.exit(1)
    finally:
        atexit._run_exitfuncs()  # a fork leaves without them
