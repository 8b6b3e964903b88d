"""Tables whose meaning a guess could get wrong."""

import numpy as np
import pandas as pd
import pytest
from liefit import read_dataset
from liefit.io.metadata import consecutive, numbers_of, read_labels, read_metadata, read_pairs

NAMES = sorted(f"{i}.png" for i in range(12))
LABELS = [f"of {name}" for name in NAMES]
FILES = pd.DataFrame({"filename": NAMES, "width": range(100, 112), "label": LABELS})


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "a.csv").write_text(text)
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
    assert read_labels(written(text), NAMES) == LABELS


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
    found = read_metadata(written(text), ["2.png", "10.png"])
    assert found == {"Bald": ["-1", "1"], "Young": ["1", "-1"]}
