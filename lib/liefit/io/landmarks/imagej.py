"""ImageJ's Results table: a row for each measured point, in the order in which it was clicked.

ImageJ ignores a camera's turn, and reports a calibrated picture's points in its units.
"""

from liefit.io.landmarks import columns, long
from liefit.io.landmarks.columns import Pair
from liefit.io.landmarks.conventions import Convention
from liefit.io.landmarks.records import Choices, Contents
from liefit.io.tables import NAME_COLUMNS, Table

CONVENTION = Convention(pixels="stored", units="calibrated")
MEASURES = {"Area", "Mean", "StdDev", "Min", "Max", "XM", "IntDen", "Slice", "Counter", "Count"}
NEW = long.Layout([" ", "Label", "X", "Y"], 1, None, Pair("", 2, 3), [0], missing="NaN")


def is_results(table: Table) -> bool:
    titles = set(table.titles)
    has_only_its_titles = titles <= {"", "Label", "X", "Y", *MEASURES}
    has_measures = "Label" in titles and bool(titles & MEASURES) and not table.titled(*NAME_COLUMNS)
    return {"X", "Y"} < titles and (has_only_its_titles or has_measures)


def read(table: Table, choices: Choices) -> Contents:
    if "Label" not in table.titles:
        raise ValueError(
            f"{table.path} does not name its pictures; in ImageJ, tick 'Display label' under "
            "Analyze > Set Measurements, and measure again"
        )
    key, x, y = map(table.titles.index, ("Label", "X", "Y"))
    owners = table.cells[key].map(lambda label: _picture_name(label, choices))
    label = columns.column_titled(table, choices.point_column) if choices.point_column else None
    for column in table.titled("counter") if label is None else ():
        if long.tells_apart(table.cells[column], owners):  # each landmark has a counter of its own
            label = column
    titles = [title or " " for title in table.titles]
    layout = long.Layout(titles, key, label, Pair("", x, y), table.titled(""), missing="NaN")
    return long.read_rows(table, layout, owners)


def _picture_name(label: str, choices: Choices) -> str:
    """A label joins the names of the window, the selection and the slice with colons."""
    parts = [label, *label.split(":")]
    known = [part for part in parts if choices.pictures and choices.pictures.find(part)]
    return (known or list(filter(columns.is_file_name, parts[1:])) or parts[1:])[0]


def text(contents: Contents, delimiter: str) -> str:
    return long.text(contents, delimiter, NEW)
