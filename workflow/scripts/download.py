"""Fetch every source of the config."""

from pathlib import Path

from liefit_workflow.data.download import Unreachable, fetch
from liefit_workflow.data.sources import DOWNLOADS
from liefit_workflow.job import Job

job = Job(globals())
data_dir = Path(job.site["data_dir"])
failures = []
for name in job.settings["sources"]:
    try:
        fetch(DOWNLOADS[name], data_dir, job.site["mirrors"])
    except Unreachable as error:
        failures.append(f"{error}; put it into {data_dir / name}")
if failures:
    raise Unreachable("\n".join(failures))
