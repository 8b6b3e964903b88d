"""The same images, as they are and after a change."""

import numpy as np
import pandas as pd
from liefit.io.figures import WIDTH, mosaic, panels, show
from matplotlib.figure import Figure

A_ROW = 10


def normalised(versions: dict[str, np.ndarray], table: pd.DataFrame) -> Figure:
    figure, axes = panels(1, len(versions), 4.3)
    errors = table[table.measure.str.endswith("error")].groupby(["of", "measure"]).value.mean()
    for panel, (name, images) in zip(axes, versions.items(), strict=True):
        whole_rows = images[: len(images) // A_ROW * A_ROW]
        show(panel, mosaic(whole_rows.reshape(-1, A_ROW, *images.shape[1:])))
        panel.set_title(name)
        panel.set_xlabel("\n".join(f"{what} {value:.1%}" for what, value in errors[name].items()))
    figure.suptitle("The same held-out digits, with every learned factor brought to the average")
    return figure


def smiles(versions: dict[str, np.ndarray], table: pd.DataFrame, strength: float) -> Figure:
    count, height, width = next(iter(versions.values())).shape[:3]
    row_height = 0.93 * WIDTH / count * height / width
    figure, axes = panels(len(versions), 1, len(versions) * (row_height + 0.3) + 0.5)
    read = {row.of: row.value for row in table[table.measure == "read as smiling"].itertuples()}
    for panel, (name, faces) in zip(axes, versions.items(), strict=True):
        show(panel, mosaic(faces[None]))
        verdict = f": a probe reads {read[name]:.0%} as smiling" if name in read else ""
        panel.set_title(name + verdict, loc="left", parse_math=False)
    figure.suptitle(f"Held-out faces at their own size, moved by {strength:g} deviations")
    return figure
