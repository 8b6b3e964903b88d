"""What every script starts with: its files, its settings, its log and its record."""

import atexit
import gc
import json
import logging
import os
import sys
import time
import traceback
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil
from liefit.backend import to_device
from liefit.io.prepared import Prepared
from liefit.io.storage import write_text
from liefit.io.writing import cause_of, write_table

from liefit_workflow.logs import log_to

if TYPE_CHECKING:
    import pandas as pd


class Job:
    def __init__(self, script_globals: dict[str, Any]) -> None:
        gc.freeze()  # what has been imported; sweeping it at the end takes half a second
        snakemake = script_globals["snakemake"]
        self.input = snakemake.input
        self.output = snakemake.output
        self.wildcards = snakemake.wildcards
        task = json.loads(Path(self.input.task).read_bytes())
        self.settings: dict[str, Any] = task["cause"]["settings"]
        self.code: str = task["cause"]["code"]
        # Where data is and what computes: these change no result, and so rerun nothing.
        self.site: dict[str, Any] = snakemake.config["site"]
        self.log = logging.getLogger("liefit")
        self._log_path = snakemake.log[0]
        self._record: dict[str, Any] = {"warnings": log_to(self._log_path)}
        self.log.addHandler(logging.StreamHandler())
        sys.excepthook = self._report
        self.log.info("%s %s", snakemake.rule, " ".join(map(str, self.wildcards)))
        self._record_path = task["record"]
        self._write_record()  # with no cause, which is all that a kill leaves
        self._record["cause"] = task["cause"]
        atexit.register(self._write_record)
        os.environ["PJRT_NPROC"] = str(snakemake.threads)  # JAX's; Snakemake limits the others
        if snakemake.resources.get("gpu"):
            self._insist_on_gpu()

    def write_table(self, table: "pd.DataFrame", path: str | None = None) -> None:
        write_table(table, path or self.output.table)

    def read_tables(self) -> "pd.DataFrame":
        """The input `tables`, as one."""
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

    def _write_record(self) -> None:
        seconds = time.time() - psutil.Process().create_time()
        write_text(self._record_path, json.dumps(self._record | {"seconds": seconds}))

    def _report(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        """The cause alone. The traceback is kept in the log."""
        self._record.pop("cause", None)
        self._record["error"] = cause_of(error)
        sys.stderr.write(f"\nError: {self._record['error']}\n\n")
        with open(self._log_path, "a", encoding="utf-8") as log:
            log.writelines(traceback.format_exception(kind, error, trace))
