"""Check or download one source, and note whether a stand-in must take its place."""

import json
from pathlib import Path

from liefit.io.storage import write_text
from liefit_workflow.data.download import Unreachable, fetch
from liefit_workflow.data.receipts import survey
from liefit_workflow.data.sources import DOWNLOADS
from liefit_workflow.job import Job

job = Job(globals())
source = DOWNLOADS[job.wildcards.source]
data_dir = Path(job.site["data_dir"])
try:
    fetch(source, data_dir, job.site["mirrors"])
except Unreachable as error:
    files = ", ".join(file.name for file in source.files[:4])
    if len(source.files) > 4:
        files += ", …"
    folder = data_dir / source.name
    remedy = f"Run the target `download` with a network, or put {files} into {folder}."
    if job.site["stand_ins"] == "never":
        raise Unreachable(f"{error}, and stand_ins is 'never'. {remedy}") from error
    job.log.warning("using a %s, as %s. %s", source.stand_in_title, error, remedy)

sizes = survey(source, data_dir)
receipt = {"stand_in": sizes is None, "survey": sizes, "revision": job.settings["revision"]}
write_text(job.output[0], json.dumps(receipt))
