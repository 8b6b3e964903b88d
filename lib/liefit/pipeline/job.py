"""What every script starts with: its files, its settings, its log and its record."""

import atexit
import json
import logging
import sys
import time
import traceback
import warnings
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil

from liefit.backend import to_device
from liefit.data.storage import atomic
from liefit.pipeline import records
from liefit.pipeline.writing import cause_of, write_table

if TYPE_CHECKING:
    import pandas as pd


class Job:
    def __init__(self, script_globals: dict[str, Any]) -> None:
        snakemake = script_globals["snakemake"]
        self.input = snakemake.input
        self.output = snakemake.output
        self.wildcards = snakemake.wildcards
        task = json.loads(snakemake.params.task)
        self.settings: dict[str, Any] = task["settings"]
        self.code: str = task["code"]
        # Where data is and what computes: these change no result, and so rerun nothing.
        self.site: dict[str, Any] = snakemake.config["site"]
        self.log = logging.getLogger("liefit")
        self._log_path = snakemake.log[0]
        self._record: records.Record = {"warnings": []}
        self._start_logging()
        self.log.info("%s %s", snakemake.rule, " ".join(map(str, self.wildcards)))
        if self.output:
            root = Path(self.site["records"])
            self._record_path = records.place(root, self.output[0])
            self._write_record()  # with no cause, which is all that a kill leaves
            self._record["cause"] = records.cause(root, snakemake.params.task, self.input)
            atexit.register(self._write_record)
        if snakemake.resources.get("gpu"):
            self._insist_on_gpu()

    def write_table(self, table: "pd.DataFrame", path: str | None = None) -> None:
        write_table(table, path or self.output.table)

    @property
    def shard(self) -> tuple[int, int]:
        index, count = self.wildcards.shard.split("of")
        return int(index), int(count)

    def _insist_on_gpu(self) -> None:
        """A GPU that a job holds and leaves idle is one that others wait for."""
        own = (self.site, self.settings, self.settings.get("learner", {}))
        if any(settings.get("device") == "cpu" for settings in own):
            raise ValueError("this job holds a GPU, and device is 'cpu'; use the profile `slurm`")
        self.site["device"] = "gpu"
        to_device(np.zeros(1), "gpu")

    def _start_logging(self) -> None:
        def noted(entry: logging.LogRecord) -> bool:
            if entry.levelno >= logging.WARNING:
                self._record["warnings"].append(entry.getMessage())
                entry.msg = f"WARNING: {entry.msg}"
            return True

        self.log.handlers = [
            logging.FileHandler(self._log_path, "w", "utf-8"),
            logging.StreamHandler(),
        ]
        self.log.propagate = False
        self.log.setLevel(logging.INFO)
        self.log.addFilter(noted)
        warnings.showwarning = lambda message, *_, **__: self.log.warning("%s", message)
        sys.excepthook = self._report

    def _write_record(self) -> None:
        seconds = time.time() - psutil.Process().create_time()
        with atomic(self._record_path) as partial:
            partial.write_text(json.dumps(self._record | {"seconds": seconds}), "utf-8")

    def _report(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        """The cause alone. The traceback is kept in the log."""
        self._record.pop("cause", None)
        self._record["error"] = cause_of(error)
        sys.stderr.write(f"\nError: {self._record['error']}\n\n")
        with open(self._log_path, "a", encoding="utf-8") as log:
            log.writelines(traceback.format_exception(kind, error, trace))
