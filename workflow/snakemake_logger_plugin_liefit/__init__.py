"""Snakemake's log as lines of JSON, which `liefit_workflow.running` follows.

Snakemake finds a logger plugin by the name of its package, and uses it with `--logger liefit`.
"""

import json
import logging

from snakemake_interface_logger_plugins.base import LogHandlerBase

FIELDS = ("levelname", "event", "exception", "rule_name", "input", "done", "total", "overview")


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = False
    has_filter = False
    has_formatter = False
    needs_rulegraph = False

    def emit(self, record: logging.LogRecord) -> None:
        fields = {name: getattr(record, name, None) for name in FIELDS}
        fields |= {"message": record.getMessage(), "text": self.format(record)}
        print(json.dumps(fields, default=str), flush=True)
