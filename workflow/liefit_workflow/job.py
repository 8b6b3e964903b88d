"""What every script starts with: its files, its settings and its log."""

import atexit
import logging
import os
import sys
import time
import traceback
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil
from liefit.backend import to_device
from liefit.io.prepared import Prepared
from liefit.io.writing import cause_of, write_table
from liefit.learn.run.logs import logged_to

from liefit_workflow.tasks import read_task

if TYPE_CHECKING:
    import pandas as pd


class Job:
    def __init__(self, script_globals: dict[str, Any]) -> None:
        snakemake = script_globals["snakemake"]
        self.input = snakemake.input
        self.output = snakemake.output
        self.wildcards = snakemake.wildcards
        self.task = read_task(self.input.task)
        self.settings: dict[str, Any] = self.task.cause["settings"]
        # Where the data is, and what computes. These change no result, and so rerun nothing.
        self.site: dict[str, Any] = snakemake.config["site"]
        self._log_path = Path(snakemake.log[0])
        self._logging = ExitStack()  # it stays open until the script ends
        self._warnings = self._logging.enter_context(logged_to(self._log_path))
        self.log = logging.getLogger("liefit")
        self.log.addHandler(logging.StreamHandler())
        self.log.info("%s %s", snakemake.rule, " ".join(map(str, self.wildcards)))
        self.task.begin()
        atexit.register(self._finish)
        sys.excepthook = self._fail
        os.environ["PJRT_NPROC"] = str(snakemake.threads)  # JAX's; Snakemake limits the others
        if snakemake.resources.get("gpu"):
            self._insist_on_gpu()

    def write_table(self, table: "pd.DataFrame", path: str | None = None) -> None:
        write_table(table, path or self.output.table)

    def read_tables(self) -> "pd.DataFrame":
        """Return the input `tables` as one table."""
        import pandas as pd

        return pd.concat(map(pd.read_csv, self.input.tables))

    @cached_property
    def dataset(self) -> Prepared:
        return Prepared.read(self.input.dataset)

    @property
    def shard(self) -> tuple[int, int]:
        index, count = self.wildcards.shard.split("of")
        return int(index), int(count)

    def _insist_on_gpu(self) -> None:
        """A GPU that a job holds and leaves idle is one that others wait for."""
        places = (self.site, self.settings, self.settings.get("learner", {}))
        if any(settings.get("device") == "cpu" for settings in places):
            raise ValueError("this job holds a GPU, and device is 'cpu'; use the profile `slurm`")
        self.site["device"] = "gpu"
        to_device(np.zeros(1), "gpu")

    def _finish(self) -> None:
        self.task.finish(time.time() - psutil.Process().create_time(), self._warnings)
        self._logging.close()

    def _fail(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        """Print the cause alone, and keep the traceback in the log."""
        atexit.unregister(self._finish)
        self._logging.close()
        self.task.fail(cause_of(error))
        sys.stderr.write(f"\nError: {cause_of(error)}\n\n")
        with self._log_path.open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.writelines(traceback.format_exception(kind, error, trace))
