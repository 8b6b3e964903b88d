"""What `liefit annotate --points` reads and writes."""

import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from liefit.align.annotate import verdict
from liefit.align.annotate.proposing import propose_points
from liefit.align.annotate.scales import filled_scales
from liefit.align.images import Images
from liefit.align.model import AlignerModel
from liefit.align.report import annotated
from liefit.align.settings import AlignerSettings
from liefit.io import nearby, storage
from liefit.io.annotations import ABSENT, MISSING, PROPOSED, Annotations
from liefit.io.collection import Collection
from liefit.io.landmarks import LandmarkFile, format_for, landmark_files, side_table
from liefit.io.names import Names
from liefit.io.outputs import Outputs
from liefit.io.writing import write_table


@dataclass(frozen=True)
class Clicks:
    data: Annotations  # with a row for each of the pictures, and perhaps more after them
    pictures: Collection  # those to annotate, and then the annotated ones that lie elsewhere
    side_table: Path | None

    @property
    def points(self) -> dict[int, np.ndarray]:
        """What people placed, with NaN for the rest. The earliest annotated come first."""
        points = np.where(self.data.by_person[..., None], self.data.points, np.nan)
        return {row: points[row] for row in self.data.earliest if self.data.by_person[row].any()}


def annotate_points(
    photos: Path,
    pictures: Collection,
    path: Path,
    settings: AlignerSettings,
    model: AlignerModel | None,
    out: Path,
    outputs: Outputs,
    scale: float | None = None,
    **options: Any,
) -> list[str]:
    """Write the landmarks of all the pictures, and return what to tell the user."""
    clicks = read_clicks(path, pictures, photos, out.parent, **options)
    data, count = clicks.data, len(pictures)
    side_name, page_name = side_table(out).name, f"{out.stem}-report.html"
    landmarks_name = f"{out.stem}-landmarks.csv"
    format = format_for(out, data.layout, options.get("out_format"))
    outputs.check([side_name, page_name, landmarks_name] + [out.name] * (format != "labelme"))
    about_scales = _fill_scales(data, clicks.pictures, count, scale, path)
    images = Images(clicks.pictures)
    names, titles = clicks.pictures.names, data.titles
    with warnings.catch_warnings(record=True) as caught:
        try:
            proposals = propose_points(images, clicks.points, settings, model, titles)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error

    alerts = verdict.warnings_about(proposals, names)
    alerts += [str(entry.message) for entry in caught if entry.category is UserWarning]
    lines = [f"Warning: {alert}" for alert in alerts]
    n_annotated = len(clicks.points)
    lines.append(f"Carried {len(titles)} points from {n_annotated} of the pictures to all {count}.")
    lines += about_scales
    closing = verdict.about_points(proposals, names, titles)
    page = annotated.points_page(images, proposals, count, titles, lines + closing)

    free = ~data.by_person & (data.states != ABSENT)
    free[count:] = False
    data.points[free] = proposals.points[free[: len(names)]]
    data.errors[free] = proposals.errors[free[: len(names)]]
    data.to_check[free] = proposals.to_check[free[: len(names)]]
    data.states[free] = np.where(np.isnan(data.errors[free]), MISSING, PROPOSED)
    data.names[count : len(names)] = [nearby.name_from(out.parent, Path(n)) for n in names[count:]]
    files = landmark_files(out, data, clicks.pictures, count, photos, **options)
    with outputs.staged([landmarks_name]) as folder:
        for place, content in files.items():
            (staged := folder / place.relative_to(out.parent)).parent.mkdir(
                parents=True, exist_ok=True
            )
            staged.write_bytes(content)
        if len(table := verdict.left_out_table(proposals, titles)):
            write_table(table, folder / landmarks_name, "%.3f")
        if clicks.side_table == side_table(out).resolve() and path.stem != out.stem:
            # The given file may come back once more, and will then need the table that is replaced.
            shutil.copyfile(clicks.side_table, folder / side_table(path).name)
        storage.write_text(folder / page_name, page)
    lines.append(f"Wrote {out}. Open {page_name} to check it; {side_name} has each point's state.")
    return lines + closing


def read_clicks(
    path: Path, pictures: Collection, photos: Path, out_folder: Path, **options: Any
) -> Clicks:
    """Read a landmark file, and find each picture on which a person placed or changed a point."""
    file = LandmarkFile(path, pictures.names, options, [out_folder, Path()])
    known = Names(pictures.names)
    if side := file.side:
        earlier = [record for record in side.clicks_elsewhere() if not known.find(record.name)]
        for record in earlier:
            record.name = (side.path.parent / record.name).resolve().as_posix()
        file.add([record for record in earlier if Path(record.name).is_file()])
    if not file.data.by_person.any():
        if (file.data.states == PROPOSED).any():
            raise ValueError(
                f"{path} holds only liefit's own proposals; correct some, or add clicks"
            )
        raise ValueError(f"{path} has no points for any picture")
    rows = np.flatnonzero(file.data.by_person.any(axis=1))
    elsewhere = nearby.named_elsewhere(
        [file.data.names[row] for row in rows], path, pictures, photos
    )
    files = {nearby.name_from(Path(), place): place for place in elsewhere.values()}
    for row in rows:
        if place := elsewhere.get(file.data.names[row]):
            file.data.names[row] = nearby.name_from(Path(), place)
        else:
            known.one_picture(file.data.names[row], str(path))
    everyone = nearby.with_files(pictures, files.items())
    return Clicks(file.on(everyone), everyone, side.path.resolve() if side else None)


def _fill_scales(
    data: Annotations, pictures: Collection, count: int, scale: float | None, path: Path
) -> list[str]:
    """Give the first `count` pictures a scale each if any has one, and say so."""
    lacking = np.isnan(data.scales[:count])
    filled = (
        np.where(np.isnan(data.scales), scale, data.scales)
        if scale
        else filled_scales(data, pictures)
    )
    if np.isnan(filled).all() or not lacking.any():
        return []
    if np.isnan(filled[:count]).any():
        raise ValueError(
            f"the scales in {path} differ, from {np.nanmin(filled):g} to {np.nanmax(filled):g}, so "
            f"that of {data.names[np.argmax(lacking)]} is unknown. Give --scale for the pictures "
            "that have none, or set each in `liefit label`"
        )
    data.scales = filled
    given = filled[:count][lacking]
    if np.ptp(given):
        return [f"{lacking.sum()} pictures got the scale that their own files state."]
    return [
        f"{lacking.sum()} pictures got the scale {given[0]:g}, which holds if all were taken at "
        "one magnification."
    ]
