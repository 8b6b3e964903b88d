"""How soon our solver reaches the held-out score of the paper's algorithm."""

from functools import partial

import pandas as pd
from liefit.learn.linear.learner import TransformationLearner
from liefit_workflow.job import Job
from liefit_workflow.studies.speed import timed

job = Job(globals())
dataset = job.dataset
images = dataset.floats(slice(dataset.n_train))
held_out = dataset.held_out()
rival, ours = ({"device": job.site["device"]} | job.settings[key] for key in ("rival", "learner"))
TransformationLearner(**ours).fit(images[:500])  # compiles


def trial(name: str, settings: dict, count: int) -> dict:
    model, seconds = timed(partial(TransformationLearner(**settings).fit, images[:count]))
    return {"method": name, "n_train": count, "seconds": seconds, "score": model.score(held_out)}


rows = [trial("adagrad", rival, len(images))]
same = rival | {"solver": "factored", "family": "dense"}
rows.append(trial("factored, the same model", same, len(images)))
for halvings in range(6, -1, -1):
    rows.append(trial("factored, default model", ours, max(50, len(images) >> halvings)))
    if rows[-1]["score"] >= rows[0]["score"]:
        break
table = pd.DataFrame(rows)
job.write_table(table.assign(times_sooner=rows[0]["seconds"] / table.seconds, data=dataset.title))
