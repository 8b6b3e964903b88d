"""Whether a warp model of faces has found the smile, and whether it can add one."""

import numpy as np
import pandas as pd
from liefit.io.prepared import Prepared
from liefit.learn.warp.learner import WarpLearner
from sklearn.metrics import roc_auc_score

from liefit_workflow.data.sources import SMILING
from liefit_workflow.studies.classifiers import linear_probe

N_STEERING = 600


def smiles(
    model: WarpLearner, dataset: Prepared, strength: float
) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
    """Make serious held-out faces smile, and count how often a probe then says that they do.

    Other faces steer than train the probe. With no labels, the first motion serves.
    """
    faces = dataset.images[dataset.n_train :]
    happy = dataset.labels == SMILING
    held_happy = happy[dataset.n_train :]
    if len(set(held_happy)) < 2 or dataset.n_train <= 2 * N_STEERING:
        k = model.kinds_.index("motion")
        moved = model.apply(faces, k, strength, look=True)
        table = pd.DataFrame({"measure": ["not measured: too few labelled faces"]})
        return {"as they are": faces, f"{model.names_[k]}, with its look": moved}, table

    areas = np.array([roc_auc_score(held_happy, values) for values in model.transform(faces).T])
    k = int(np.abs(areas - 0.5).argmax())
    steered = model.steer(dataset.images[:N_STEERING], happy[:N_STEERING], "smile")
    serious = faces[~held_happy]
    edits = {
        "as they are": serious,
        "no labels": model.apply(serious, k, strength * np.sign(areas[k] - 0.5), look=True),
        "600 labels, motion alone": steered.apply(serious, "smile", strength, look=False),
        "600 labels": steered.apply(serious, "smile", strength),
    }

    def seen(images: np.ndarray) -> np.ndarray:
        blocks = filter(len, np.array_split(images, 50))
        parts = (model.model_.preprocessor.planes(part, 255) for part in blocks)
        return np.concatenate(list(parts)).reshape(len(images), -1)

    others = slice(N_STEERING, dataset.n_train)
    weights, offset = linear_probe(seen(dataset.images[others]), happy[others])
    accuracy = np.mean((seen(faces) @ weights + offset > 0) == held_happy)
    rows = [{"measure": "AUC", "of": model.names_[k], "value": max(areas[k], 1 - areas[k])}]
    rows.append({"measure": "probe's accuracy", "value": accuracy})
    for name, edited in edits.items():
        share = np.mean(seen(edited) @ weights + offset > 0)
        rows.append({"measure": "read as smiling", "of": name, "value": share})
    return edits, pd.DataFrame(rows)
