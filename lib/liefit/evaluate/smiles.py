"""Whether a warp model of faces has found the smile, and whether it can add one."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from liefit.data.prepared import Prepared
from liefit.data.sources import SMILING
from liefit.evaluate.classifiers import linear_probe
from liefit.warp.learner import WarpLearner

N_STEERING = 600


def smiles(
    model: WarpLearner, dataset: Prepared, strength: float
) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
    """Serious held-out faces as they are and made to smile, and how often a probe then says so.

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
        parts = (
            model.model_.lens.planes(part, 255) for part in np.array_split(images, 50) if len(part)
        )
        return np.concatenate(list(parts)).reshape(len(images), -1)

    others = slice(N_STEERING, dataset.n_train)
    weights, offset = linear_probe(seen(dataset.images[others]), happy[others])
    rows = [
        {"measure": "AUC", "of": model.names_[k], "value": max(areas[k], 1 - areas[k])},
        {
            "measure": "probe's accuracy",
            "value": np.mean((seen(faces) @ weights + offset > 0) == held_happy),
        },
    ]
    for name, edited in edits.items():
        rows.append(
            {
                "measure": "read as smiling",
                "of": name,
                "value": np.mean(seen(edited) @ weights + offset > 0),
            }
        )
    return edits, pd.DataFrame(rows)
