"""What every script starts with: its files, its settings and its log."""

import json
import logging
import sys
import traceback
from types import TracebackType
from typing import TYPE_CHECKING, Any

from liefit.storage import atomic

if TYPE_CHECKING:
    import pandas as pd


class Job:
    def __init__(self, script_globals: dict[str, Any]) -> None:
        snakemake = script_globals["snakemake"]
        self.input, self.output = snakemake.input, snakemake.output
        self.wildcards = snakemake.wildcards
        self.settings: dict[str, Any] = json.loads(snakemake.params.task)["settings"]
        # Where data is and what computes: these change no result, and so rerun nothing.
        self.site: dict[str, Any] = snakemake.config["site"]
        self.log = logging.getLogger("liefit")
        self._log_path = snakemake.log[0]

        to_file = logging.FileHandler(self._log_path, "w", "utf-8")
        logging.captureWarnings(True)
        for logger in (self.log, logging.getLogger("py.warnings")):
            logger.handlers, logger.propagate = [to_file, logging.StreamHandler()], False
        self.log.setLevel(logging.INFO)
        self.log.info("%s %s", snakemake.rule, " ".join(map(str, self.wildcards)))
        sys.excepthook = self._report

    def write_table(self, table: "pd.DataFrame", path: str | None = None) -> None:
        with atomic(path or self.output.table) as partial:
            table.to_csv(partial, index=False, float_format="%.6g")

    def _report(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        """Bad input gets its message alone. The traceback is kept in the log."""
        details = "".join(traceback.format_exception(kind, error, trace))
        with open(self._log_path, "a", encoding="utf-8") as log:
            log.write(details)
        sys.stderr.write(
            f"\nError: {error}\n\n" if isinstance(error, ValueError | OSError) else details
        )
