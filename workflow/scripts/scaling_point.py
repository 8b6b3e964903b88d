"""One point of the scaling benchmark, in a process of its own."""

import pandas as pd
from liefit.learn.linear.settings import Settings
from liefit_workflow.job import Job
from liefit_workflow.studies import scaling
from liefit_workflow.studies.speed import UNIT_SIZE, unit_seconds

job = Job(globals())
device = job.site["device"]
scale = job.settings["scale"]
varied = job.wildcards.varied
value = int(job.wildcards.value)
if varied == "n":
    sizes = {"n": max(100, int(scale * value))}
    settings = Settings.parse(job.settings["learner"] | {"device": device})
    images = scaling.shifted_copies(job.dataset.floats(slice(job.dataset.n_train)), sizes["n"])
    list(scaling.fit_stages(images[:500], settings))  # compiles
    rows = [*scaling.fit_stages(images, settings)]
    rows += scaling.beside_scikit_learn(images, device, value <= 60_000)
else:
    sizes = {"n": 10_000, "d": 1000 if varied == "d" else 300, "K": 20, varied: value}
    sizes |= {name: max(40, int(scale * sizes[name])) for name in "nd"} if scale != 1 else {}
    rows = [scaling.dense_round(sizes["n"], sizes["d"], sizes["K"], device)]
side = max(400, int(min(1, scale) * UNIT_SIZE))
rate = 2 * side**3 / unit_seconds(side) / 1e9
data = f"{job.dataset.title}, with shifted copies" if varied == "n" else "synthetic"
job.write_table(pd.DataFrame(rows).assign(varied=varied, **sizes, machine_gflops=rate, data=data))
