"""The model under the user's names, with a note of what is unstable."""

from pathlib import Path

import pandas as pd
from liefit.data import storage
from liefit.pipeline.job import Job
from liefit.warp.names import renamed

job = Job(globals())
arrays, header = storage.read(job.input.model)
if "names" in header:
    header["names"] = renamed(header["names"], job.settings["names"])
if job.input.stability:
    table = pd.read_csv(job.input.stability)
    header["provenance"]["unstable"] = table.transformation[~table.stable].tolist()
storage.write(job.output.model, arrays, header, compress=True)
for source, copy in zip(job.input.copied, job.output.copies, strict=True):
    with storage.atomic(copy) as partial:
        partial.write_bytes(Path(source).read_bytes())
