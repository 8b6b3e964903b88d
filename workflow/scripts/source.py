"""Check or download one source, and note whether a stand-in must take its place."""

import json
from pathlib import Path

from liefit.data.download import Unreachable, fetch
from liefit.data.sources import SOURCES
from liefit.data.storage import atomic
from liefit.pipeline.job import Job
from liefit.pipeline.receipts import survey

job = Job(globals())
source = SOURCES[job.wildcards.source]
data_dir = Path(job.site["data_dir"])
try:
    fetch(source, data_dir, job.site["mirrors"])
except Unreachable as error:
    files = ", ".join(file.name for file in source.files)
    remedy = (
        f"Run the target `download` with a network, or put {files} into {data_dir / source.name}."
    )
    if job.site["stand_ins"] == "never":
        raise Unreachable(f"{error}, and stand_ins is 'never'. {remedy}") from error
    job.log.warning("using a %s, as %s. %s", source.stand_in_title, error, remedy)

found = survey(source, data_dir)
receipt = {"stand_in": found is None, "survey": found, "revision": job.settings["revision"]}
with atomic(job.output[0]) as partial:
    partial.write_text(json.dumps(receipt), encoding="utf-8")
