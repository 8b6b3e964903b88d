"""What every script starts with: its files, its settings and its log."""

import json
import logging
import re
import sys
import traceback
from types import TracebackType
from typing import TYPE_CHECKING, Any

from liefit.data.storage import atomic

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

        to_file = logging.FileHandler(self._log_path, "w", "utf-8")
        logging.captureWarnings(True)
        for logger in (self.log, logging.getLogger("py.warnings")):
            logger.handlers = [to_file, logging.StreamHandler()]
            logger.propagate = False
        self.log.setLevel(logging.INFO)
        self.log.info("%s %s", snakemake.rule, " ".join(map(str, self.wildcards)))
        sys.excepthook = self._report

    def write_table(self, table: "pd.DataFrame", path: str | None = None) -> None:
        with atomic(path or self.output.table) as partial:
            table.map(_as_text).rename(columns=_as_text).to_csv(
                partial, index=False, float_format="%.6g"
            )

    @property
    def shard(self) -> tuple[int, int]:
        index, count = self.wildcards.shard.split("of")
        return int(index), int(count)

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


def _as_text(cell: Any) -> Any:
    """With a quote before any text that a spreadsheet would run as a formula."""
    risky = isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r"))
    return f"'{cell}" if risky and not re.fullmatch(r"[-+][\d.]+", cell) else cell
