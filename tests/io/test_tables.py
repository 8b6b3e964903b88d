"""Tables whose meaning a guess could get wrong."""

import re

import numpy as np
import pandas as pd
import pytest
from liefit import read_dataset
from liefit.io.landmarks import read_landmarks
from liefit.io.metadata import (
    classes_of,
    consecutive,
    label_of,
    numbers_of,
    read_metadata,
    read_pairs,
)

NAMES = sorted(f"{i}.png" for i in range(12))
LABELS = [f"of {name}" for name in NAMES]
FILES = pd.DataFrame({"filename": NAMES, "width": range(100, 112), "label": LABELS})


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "a.csv").write_bytes(text.encode())
        return tmp_path / "a.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        FILES.to_csv(),
        FILES.to_csv(index_label="id"),
        FILES.to_csv(index_label=False),
        FILES.rename(columns={"label": "labels"}).to_csv(index=False),
        FILES.rename(columns={"label": "class"}).to_csv(index=False),
        FILES.rename(columns={"label": "kind", "filename": "picture"}).to_csv(),
        FILES.assign(filename="C:\\photos\\" + FILES.filename).to_csv(index=False),
        FILES.assign(filename=FILES.filename.str.removesuffix(".png")).to_csv(),
        "files,sizes,kinds\n" + FILES.to_csv(index=False),
        FILES.drop(columns="width").to_csv(index=False, header=False),
    ],
)
def test_labels_go_to_their_own_files(written, text):
    columns = read_metadata(written(text), NAMES)
    assert columns[label_of(columns, None, "a.csv")] == LABELS


def test_every_column_is_kept_and_a_doubtful_name_is_refused(written):
    assert read_metadata(written(FILES.to_csv()), NAMES)["width"] == list(map(str, FILES.width))
    with pytest.raises(ValueError, match=r"line 2.*a/0\.png or b/0\.png"):
        read_metadata(written("file,label\n0.png,x\n"), ["a/0.png", "b/0.png"])


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("name,label,400,410\na,x,1,2\nb,y,3,5\n", ["x", "y"]),
        ("u,v,label\n1,2,good\n3,5,average\n", ["good", "average"]),
        ("u,v,species\n1,2,iris\n3,5,rose\n", ["iris", "rose"]),
        ("1,2,NA\n3,5,NA\n", ["NA", "NA"]),
    ],
)
def test_every_row_is_an_item_and_no_header_is(written, text, labels):
    data = read_dataset(written(text))
    assert (data.images.tolist(), data.labels) == ([[1, 2], [3, 5]], labels)


def test_a_missing_value_in_the_first_row_is_named(written):
    with pytest.raises(ValueError, match="line 1"):
        read_dataset(written("1,NA\n3,5\n4,4\n"))


def test_a_label_after_the_pixels_is_found_or_asked_for(written, rng):
    images = rng.integers(0, 256, (6, 64)) * (np.arange(64) > 0)
    text = pd.DataFrame(np.c_[images, [3, 1, 4, 1, 5, 9]]).to_csv(index=False, header=False)
    doubtful = text.replace("0,", "7,", 1)
    with pytest.raises(ValueError, match="label_column"):
        read_dataset(written(doubtful))
    assert read_dataset(written(doubtful), label_column="last").labels == list("314159")
    data = read_dataset(written(text))
    np.testing.assert_allclose(255 * data.images.reshape(6, 64), images, atol=1e-3)
    assert data.labels == list("314159")


@pytest.mark.parametrize("text", ["x,after,before\n0,10.png,2.png\n", "2.png;10.png\n"])
def test_pairs_run_from_before_to_after(written, text):
    assert np.array(NAMES)[read_pairs(written(text), NAMES)].tolist() == [["2.png", "10.png"]]
    with pytest.raises(ValueError, match=r"line \d.*'99\.png'"):
        read_pairs(written(text.replace("10", "99")), NAMES)


def test_frames_follow_by_number_within_their_folder():
    assert consecutive(["a/10.png", "a/9.png", "b/1.png", "b/2.png"]).tolist() == [[1, 0], [2, 3]]


def test_numbers_as_people_write_them():
    np.testing.assert_array_equal(numbers_of(["1,5", "NA", "-2", ""]), [1.5, np.nan, -2, np.nan])
    np.testing.assert_array_equal(numbers_of(["1,200", "900"]), [1200, 900])
    np.testing.assert_array_equal(
        numbers_of(["1.200,5", "(2,5)", "3-", "−4", "1 000", "#DIV/0!"]),
        [1200.5, -2.5, -3, -4, 1000, np.nan],
    )
    assert numbers_of(["1", "left"]) is None
    assert numbers_of(["1_2", "1_3"]) is None


def test_a_stray_comma_changes_no_other_number():
    np.testing.assert_array_equal(numbers_of(["0.125", "0.9", "0,9"]), [0.125, 0.9, 0.9])
    np.testing.assert_array_equal(numbers_of(["1.250", "980,5", "1.000.000"]), [1250, 980.5, 1e6])
    np.testing.assert_array_equal(numbers_of(["1.250", "2.5", "1e-3"]), [1.25, 2.5, 0.001])
    for cells in (["1.125", "0,9"], ["1.125", "0.5", "0,9"]):
        with pytest.raises(ValueError, match=r"'1\.125'.*both points and commas"):
            numbers_of(cells)


def test_classes_as_people_write_them():
    from liefit.learn.warp.inputs import as_labels

    for cells in (["Yes", "yes ", "NO", ""], ["TRUE", "TRUE", "FALSE", "NA"], [True, 1, 0, None]):
        np.testing.assert_array_equal(as_labels(cells, 4)[0], [1, 1, 0, np.nan])
    assert as_labels(["aa", "Aa"], 2)[0].sum() == 1
    with pytest.raises(ValueError, match="a blank is no label"):
        as_labels(["Yes", "yes", ""], 3)


@pytest.mark.parametrize(
    "text",
    [
        "2\nBald Young \n2.png -1  1\n10.png  1 -1\n",
        "2,,\nfile,Bald,Young\n2.png,-1,1\n10.png,1,-1\n",
    ],
)
def test_a_count_above_the_titles(written, text):
    columns = read_metadata(written(text), ["2.png", "10.png"])
    assert columns == {"Bald": ["-1", "1"], "Young": ["1", "-1"]}


SAVED = {
    "plainly": lambda text: text,
    "by Excel": lambda text: "\ufeff" + text.replace("\n", ",,\r\n") + ",,,,\r\n",
    "by a German Excel": lambda text: re.sub(r"\.(?=\d)", ",", text.replace(",", ";")),
    "with tabs": lambda text: text.replace(",", "\t"),
    "with spaces": lambda text: text.replace(",", " , ").replace("\n", " \n\n"),
    "with captions": lambda text: f"Oak leaves\nsep=,\n\n{text}",
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_every_kind_of_table_is_read_however_it_was_saved(written, saved):
    names = ["a.png", "b.png"]
    path = written(saved("specimen,x,y\nb.png,1.125,20\na.png,3,-0.5\n"))
    assert read_dataset(path).images.tolist() == [[1.125, 20], [3, -0.5]]
    assert numbers_of(read_metadata(path, names)["y"]).tolist() == [-0.5, 20]
    assert read_landmarks(path).points.tolist() == [[[1.125, 20]], [[3, -0.5]]]
    assert read_pairs(written(saved("Before,After\nb,a\n")), names).tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("x;y\n1,5;2\n1.5;3\n", [[1.5, 2], [1.5, 3]]),
        ("x\ty\n1,200\t5\n900\t6\n", [[1200, 5], [900, 6]]),
        ("x;y\n1.200;0,5\n900;6\n", [[1200, 0.5], [900, 6]]),
        ("x;y\n1,250;0,5\n900;6\n", [[1.25, 0.5], [900, 6]]),
    ],
)
def test_a_number_like_1250_follows_its_column_and_then_its_table(written, text, values):
    assert read_dataset(written(text)).images.tolist() == values


def test_a_column_that_nothing_settles_is_refused():
    with pytest.raises(ValueError, match="may be decimal or part thousands"):
        numbers_of(["1,250", "2,375"])


@pytest.mark.parametrize("text", ["0,1\n1,1\n", "0.png,1\n1.png,1\n", "plant,1\n0,1\n1,1\n"])
def test_files_that_are_named_by_numbers(written, text):
    assert list(read_metadata(written(text), ["0.png", "1.png"]).values()) == [["1", "1"]]


def test_a_name_that_was_guarded_from_a_spreadsheet_is_found_again(written):
    assert read_metadata(written("name,x\n'-a.png,1\n"), ["-a.png"]) == {"x": ["1"]}


def test_unseen_differences_make_no_new_class():
    cells = pd.Series(["Acer rubrum", "Acer\xa0rubrum", "ch\xeane", "che\u0302ne"])
    assert classes_of(cells).nunique() == 2


@pytest.mark.parametrize(
    "text",
    [
        "name,X1,X2,Y2,Y1\n1.png,1,3,4,2\n2.png,5,7,8,6\n",
        "name,point,x,y\n1,tip,1,2\n1,base,3,4\n2,Base,7,8\n2,tip.,5,6\n",
        "name,point,x,y\n1,a,1,2\n1,A,3,4\n2,A,7,8\n2,a,5,6\n",
        "1,1,2,3,4\n2,5,6,7,8\n",
    ],
)
def test_each_coordinate_goes_to_its_own_point(written, text):
    assert read_landmarks(written(text)).points.ravel().tolist() == [1, 2, 3, 4, 5, 6, 7, 8]
