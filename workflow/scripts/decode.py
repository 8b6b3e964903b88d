"""Read one shard of a source."""

from pathlib import Path

from liefit.data.checked import ReadingOptions
from liefit.data.named import read_named
from liefit.data.prepared import write_shard
from liefit.data.reading import read_part
from liefit.pipeline.job import Job
from liefit.pipeline.receipts import read_receipt

job = Job(globals())
options = job.settings
if job.input:
    stand_in = read_receipt(job.input[0])["stand_in"]
    data_dir = Path(job.site["data_dir"])
    part, n_held_out = read_named(options["source"], data_dir, stand_in, options, job.shard)
else:
    shape = options["image_shape"] and tuple(options["image_shape"])
    reading = (options["max_side"], shape, options["background"], options["skip_unreadable"])
    given = ReadingOptions.parse({name: options[name] for name in ReadingOptions.model_fields})
    part = read_part(options["source"], None, *reading, job.shard, given, options["compact"])
    n_held_out = 0
write_shard(part, n_held_out, job.output.images, job.output.header)
