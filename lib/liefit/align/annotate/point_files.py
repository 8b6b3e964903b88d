"""What `liefit annotate --points` reads and writes."""

import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from liefit.align.annotate import verdict
from liefit.align.annotate.checking import Proposals
from liefit.align.annotate.proposing import propose_points
from liefit.align.images import Images
from liefit.align.model import AlignerModel
from liefit.align.report import annotated
from liefit.align.settings import AlignerSettings
from liefit.io import nearby, states, storage
from liefit.io.collection import Collection
from liefit.io.landmarks import Landmarks, format_of, read_landmarks, upside_down
from liefit.io.outputs import Outputs
from liefit.io.writing import write_table


@dataclass(frozen=True)
class Clicks:
    """What a person placed, in the file's own coordinates."""

    file: Landmarks
    pictures: Collection  # those to annotate, and then the annotated ones that lie elsewhere
    elsewhere: list[Path]
    points: dict[int, np.ndarray]  # with NaN for a proposal; the earliest annotated come first
    checked: set[tuple[int, int]]  # the pictures and places of proposals that a person accepted
    side_table: Path | None  # by which some proposals were known, having lost their checksums


def annotate_points(
    photos: Path,
    pictures: Collection,
    path: Path,
    y_up: bool,
    settings: AlignerSettings,
    model: AlignerModel | None,
    out: Path,
    outputs: Outputs,
) -> list[str]:
    """Write the landmarks of all the pictures, and return what to tell the user."""
    if format_of(out) is not format_of(path):
        raise ValueError(f"the result has the format of {path.name}; end --out with {path.suffix}")
    side_name, page_name = out.stem + states.SIDE_TABLE, f"{out.stem}-report.html"
    landmarks_name = f"{out.stem}-landmarks.csv"
    outputs.check([out.name, side_name, page_name, landmarks_name])
    clicks = read_clicks(path, pictures, photos, out.parent)
    images = Images(clicks.pictures)
    names, titles, count = clicks.pictures.names, clicks.file.titles, len(pictures)

    def converted(points: np.ndarray, rows: int | slice) -> np.ndarray:
        """Convert between the file's y and liefit's, either way."""
        return upside_down(points, images.sizes[rows, 0]) if y_up or clicks.file.y_up else points

    given = {index: converted(points, index) for index, points in clicks.points.items()}
    with warnings.catch_warnings(record=True) as caught:
        try:
            proposals = propose_points(images, given, settings, model, titles)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
    written = states.signed(converted(proposals.points, slice(None)))
    for index, points in clicks.points.items():
        written[index] = np.where(np.isnan(points), written[index], points)

    alerts = verdict.warnings_about(proposals, names)
    alerts += [str(entry.message) for entry in caught if entry.category is UserWarning]
    lines = [f"Warning: {alert}" for alert in alerts]
    lines.append(f"Carried {len(titles)} points from {len(given)} of the pictures to all {count}.")
    closing = verdict.about_points(proposals, names, titles)
    page = annotated.points_page(images, proposals, count, titles, lines + closing)
    with outputs.staged([landmarks_name]) as folder:
        clicks.file.write(folder / out.name, written[:count], images.sizes[:count])
        write_table(
            _side_table(clicks, proposals, written, out.parent), folder / side_name, "%.12g"
        )
        if len(table := verdict.left_out_table(proposals, titles)):
            write_table(table, folder / landmarks_name, "%.3f")
        if clicks.side_table == (out.parent / side_name).resolve() and path.stem != out.stem:
            # The given file may come back once more, and will then need the table that is replaced.
            shutil.copyfile(clicks.side_table, folder / (path.stem + states.SIDE_TABLE))
        storage.write_text(folder / page_name, page)
    lines.append(f"Wrote {out}. Open {page_name} to check it; {side_name} has each point's state.")
    return lines + closing


def read_clicks(path: Path, pictures: Collection, photos: Path, out_folder: Path) -> Clicks:
    """Read a landmark file, and keep only the points that a person placed or changed."""
    elsewhere = nearby.named_elsewhere(path, pictures, photos)
    file = read_landmarks(path, [*pictures.names, *elsewhere])
    points = np.full((len(file.names), len(file.titles), 2), np.nan)
    for index, own in file.points.items():
        if len(own) != len(file.titles):
            raise ValueError(
                f"{path}: {file.names[index]} has {len(own)} points, and others {len(file.titles)}"
            )
        points[index] = own
    proposed = signed = states.are_signed(points)
    checked = np.zeros_like(proposed)
    order = list(file.points)
    earlier: dict[Path, np.ndarray] = {}
    folders = [path.parent, out_folder, Path()]
    if side := states.side_table_of(points, folders, file.names, file.titles):
        checked = side.unchanged(points, states.CHECKED)
        proposed = (proposed | side.unchanged(points, states.PROPOSED)) & ~checked
        teachers = side.rows[side.rows.state == states.CLICKED]
        order = [*teachers["index"][teachers["index"] >= 0], *order]
        earlier = _clicks_elsewhere(teachers, side.path.parent, len(file.titles))
    points[proposed] = np.nan

    clicked = [index for index in dict.fromkeys(order) if not np.isnan(points[index]).all()]
    files = list(elsewhere.values())
    earlier |= {
        files[i - len(pictures)].resolve(): points[i] for i in clicked if i >= len(pictures)
    }
    given = dict(enumerate(earlier.values(), len(pictures)))
    given |= {index: points[index] for index in clicked if index < len(pictures)}
    if not given:
        raise ValueError(f"{path} holds only liefit's own proposals; correct some, or add clicks")
    named = [(nearby.name_from(Path(), place), place) for place in earlier]
    accepted = {(int(index), int(place)) for index, place in np.argwhere(checked[: len(pictures)])}
    needed = side.path if side and (proposed & ~signed).any() else None
    everyone = nearby.with_files(pictures, named)
    return Clicks(file, everyone, list(earlier), given, accepted, needed)


def _clicks_elsewhere(rows: pd.DataFrame, folder: Path, n_points: int) -> dict[Path, np.ndarray]:
    """Return a side table's clicks on pictures that lay outside the folder of its run."""
    clicks = {}
    for name, own in rows[(rows["index"] < 0) & (rows.place >= 0)].groupby("name", sort=False):
        if (place := (folder / name).resolve()).is_file():
            clicks[place] = np.full((n_points, 2), np.nan)
            clicks[place][own.place] = own[["x", "y"]]
    return clicks


def _side_table(
    clicks: Clicks, proposals: Proposals, written: np.ndarray, folder: Path
) -> pd.DataFrame:
    """List the points with the most doubtful first. The clicks come last, in their old order."""
    n_pictures, n_points = proposals.errors.shape
    count = n_pictures - len(clicks.elsewhere)
    names = clicks.pictures.names[:count] + [
        nearby.name_from(folder, path) for path in clicks.elsewhere
    ]
    state = np.full((n_pictures, n_points), states.MISSING, object)
    state[proposals.proposed] = states.PROPOSED
    state[proposals.clicked] = states.CLICKED
    for index, place in clicks.checked:
        state[index, place] = states.CHECKED
    table = pd.DataFrame(
        {
            "name": np.repeat(names, n_points),
            "point": clicks.file.titles * n_pictures,
            "x": written[..., 0].ravel(),
            "y": written[..., 1].ravel(),
            "doubt": proposals.errors.ravel().round(2),
            "check": proposals.to_check.ravel(),
            "state": state.ravel(),
        }
    )
    rows = np.arange(len(table)).reshape(n_pictures, n_points)
    others = table.iloc[rows[:count][~proposals.clicked[:count]]]
    teachers = list(clicks.points)
    return pd.concat(
        [
            others.sort_values("doubt", ascending=False, kind="stable"),
            table.iloc[rows[teachers][proposals.clicked[teachers]]],
        ]
    )
