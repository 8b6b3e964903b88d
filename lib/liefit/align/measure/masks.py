"""Areas, perimeters and axes from a folder of masks."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from liefit.align.alignment import require_size
from liefit.align.measure import scales
from liefit.align.measure.labels import Labels, spelled
from liefit.align.measure.measured import Measured, about_origins, counted, listed
from liefit.align.measure.regions import LENGTHS, region_measures
from liefit.io.annotations import CHECKED, MISSING, PROPOSED
from liefit.io.collection import Collection
from liefit.io.dataset import border_of
from liefit.io.files import image_files
from liefit.io.masks import DRAWN, ELSEWHERE, Mask, MaskReader, owner_of
from liefit.io.names import FORMULA_GUARD, Names

FENCE = 3  # times the range between the quartiles: Tukey's "far out"


def measure_masks(
    path: Path, pictures: Collection | None, scale: float | None, pixels: str | None
) -> Measured:
    """The `pictures` lend their calibration. The masks are read twice, and never all held."""
    files = image_files(path).members
    reader, labels = MaskReader(path), Labels(path if path.is_dir() else path.parent)
    for file in files:
        mask = reader.read(file)
        reader.require_alike(mask)
        labels.add(mask)
    titles = labels.titles
    if not titles:
        raise ValueError(f"the masks in {path} are blank")
    known = Names(pictures.names if pictures else [])
    rows, reversed_ones = [], []
    for file in files:
        mask, name = reader.read(file), file.name
        if name in reader.rows:
            name = FORMULA_GUARD.sub("", reader.rows[name].name)
        row: dict[str, Any] = {"name": name, "state": mask.state, "scale": mask.pixel_mm}
        aspect = mask.aspect
        if pictures:
            if (index := owner_of(name, known, path)) is None:
                raise ValueError(f"the mask {file.name} is named after none of the --photos")
            header, row["name"] = pictures.headers[index], pictures.names[index]
            # With square pixels, no measure depends on the turn.
            mask = mask.upright(header, name, pixels or ("upright" if header.aspect == 1 else None))
            size = np.array(header.upright_size)
            require_size(f"the mask {file.name}", mask.picture.values.shape, row["name"], size)
            if header.pixel_mm or not mask.pixel_mm:
                row["scale"], aspect = header.pixel_mm, header.aspect
        if mask.state != MISSING:
            row |= _measures(mask, labels, aspect)
            if row.pop("fills_border"):
                reversed_ones.append(row["name"])
        rows.append(row)
    for mask_name in sorted(set(reader.rows) - {file.name for file in files}):
        if path.is_dir() and (entry := reader.rows[mask_name]).state != ELSEWHERE:
            rows.append({"name": FORMULA_GUARD.sub("", entry.name), "state": MISSING})
    table = pd.DataFrame(rows).sort_values("name", kind="stable", ignore_index=True)
    if (table.state == MISSING).all():
        raise ValueError(f"{path} has no masks yet")
    measured = _in_units(table, list(titles.values()), scale)
    measured.notes.insert(1, f"The background is {spelled(labels.background)}.")
    if reversed_ones:
        measured.notes.append(
            f"Warning: a label lines the whole border of {listed(reversed_ones)}; check that "
            "every mask has the same background."
        )
    return measured


def _measures(mask: Mask, labels: Labels, aspect: float) -> dict[str, Any]:
    codes = labels.codes_of(mask)
    titles = labels.titles
    row: dict[str, Any] = {"fills_border": np.isin(border_of(codes), list(titles)).all()}
    for code, title in titles.items():
        measures = region_measures(codes == code, aspect)
        row |= {f"{title}_{what}": value for what, value in measures.items()}
    return row


def _in_units(table: pd.DataFrame, titles: list[str], scale: float | None) -> Measured:
    names, has_mask = table.name.to_numpy(object), (table.state != MISSING).to_numpy()
    own = scales.settled(
        names, table.pop("scale").to_numpy(float), has_mask, scale, scales.MILLIMETRES
    )
    table.insert(1, "unit", own.unit)
    areas = [f"{title}_area" for title in titles]
    lengths = [f"{title}_{what}" for title in titles for what in LENGTHS]
    table[areas] = table[areas].mul(own.lengths**2, axis=0)
    table[lengths] = table[lengths].mul(own.lengths, axis=0)
    lower, upper = table[areas].quantile(0.25), table[areas].quantile(0.75)
    reach = FENCE * (upper - lower)
    outliers = ((table[areas] < lower - reach) | (table[areas] > upper + reach)).any(axis=1)
    table.insert(3, "outlier", outliers.where(has_mask))
    origins = pd.DataFrame({state: table.state == state for state in (DRAWN, CHECKED, PROPOSED)})
    notes = [
        f"Measured {counted(has_mask.sum(), 'mask')}, for {listed(titles)}.",
        about_origins(origins, "masks"),
        *own.notes,
        *scales.about_sizes(names, np.sqrt(table[areas].sum(axis=1).to_numpy())),
    ]
    if not has_mask.all():
        notes.append(f"There is no mask for {listed(names[~has_mask])}.")
    if outliers.any():
        notes.append(f"Outliers in area: {listed(names[outliers])}. They are kept, so check them.")
    tested = [title for title in table if title in (*areas, *lengths)]
    return Measured(table, tested, areas, origins.astype(int), "masks", notes)
