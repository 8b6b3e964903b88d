"""`liefit measure` on landmarks. The folder geomorph/ has that package's answers."""

import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from liefit.align.measure import groups
from liefit.align.measure.permutation import permutation_test
from liefit.align.measure.points import measure_points
from liefit.io.annotations import Annotations
from liefit.io.landmarks import read_landmarks
from scipy import stats
from scipy.spatial import procrustes

GEOMORPH = Path(__file__).with_name("geomorph")
EXPECTED = pd.read_csv(GEOMORPH / "measurements.csv")


@pytest.fixture
def data():
    return read_landmarks(GEOMORPH / "specimens.tps")


def annotations(points):
    data = Annotations.empty([f"s{i}" for i in range(len(points))], "abcdefgh"[: len(points[0])])
    data.points[:], data.states[:] = points, "clicked"
    return data


def test_every_number_is_geomorphs(command):
    shutil.copytree(GEOMORPH, "in")
    printed = command("measure in/specimens.tps --out m --metadata in/metadata.csv --distance 1 3")
    table = pd.read_csv("m/measurements.csv")
    ours = table[["centroid_size", "distance_1_3", "procrustes_distance", "PC1", "PC2", "PC3"]]
    np.testing.assert_allclose(
        ours * np.sign(ours.iloc[0] * EXPECTED.iloc[0].values), EXPECTED, atol=1e-6
    )
    tests = pd.read_csv(GEOMORPH / "tests.csv").merge(
        pd.read_csv("m/tests.csv"), on=["column", "measure"]
    )
    assert tests.df_x.tolist() == tests.df_y.tolist() == [2, 2, 1, 1]
    np.testing.assert_allclose(tests.r_squared_y, tests.r_squared_x, rtol=1e-4)
    np.testing.assert_allclose(tests.p_y, tests.p_x, atol=0.04)
    assert table.name[table.outlier].tolist() == ["s9.jpg"]
    assert "s9.jpg (at 6)" in printed
    assert table.site[:2].tolist() == ["north", "south"]
    shares = table.filter(like="PC").var() / table.filter(like="PC").var().sum()
    np.testing.assert_allclose(pd.read_csv("m/components.csv").share, shares, atol=1e-7)
    assert len(shares) == 2 * 6 - 4
    # The coordinates have the shapes of the file, in its own hand.
    first = pd.read_csv("m/procrustes.csv", index_col=0).loc["s0.jpg"].to_numpy().reshape(-1, 2)
    clicked = np.loadtxt("in/specimens.tps", skiprows=1, max_rows=6)
    assert procrustes(first, clicked)[2] < 1e-6
    assert np.linalg.det(first.T @ clicked) > 0
    assert Path("m/shapes.png").exists()


@pytest.mark.parametrize("flipped", [[3], [0, 2, 5, 6], [1, 3, 5, 7, 9, 11, 13]])
def test_mirrored_specimens_are_reflected(data, flipped):
    data.points[flipped, :, 0] *= -1
    table = measure_points(data).table
    assert np.flatnonzero(table.mirrored).tolist() == flipped
    np.testing.assert_allclose(table.procrustes_distance, EXPECTED.procrustes_distance, atol=1e-6)
    assert not measure_points(data, mirror=False).table.mirrored.any()


def test_a_symmetric_shape_and_a_bending_line_are_not_reflected(rng):
    face = np.array([[-30, 0], [30, 0], [0, 30], [-20, 55], [20, 55]]) + rng.normal(
        0, 3, (40, 5, 2)
    )
    assert not measure_points(annotations(face)).table.mirrored.any()
    along, bends = np.linspace(-1, 1, 7), rng.normal(0, 0.2, 60)
    worms = annotations([np.c_[along, bend * along**2] for bend in bends])
    measured = measure_points(worms)
    assert abs(np.corrcoef(measured.table.PC1, bends)[0, 1]) > 0.99
    assert "may be mirrored" in " ".join(measured.notes)
    assert measure_points(worms, mirror=True).table.mirrored.any()


def test_a_missing_point_costs_only_what_needs_it(data):
    data.points[2, 4] = data.points[5] = np.nan
    measured = measure_points(data, distances=[("1", "3"), ("1", "5")])
    table = measured.table
    for title in ("centroid_size", "PC1", "distance_1_5"):
        assert np.flatnonzero(table[title].isna()).tolist() == [2, 5]
    assert table.distance_1_3[2] == pytest.approx(EXPECTED.distance_1_3[2])
    assert "landmark 5 is missing in 1" in " ".join(measured.notes)
    assert measure_points(data, without=["5"]).table.PC1.count() == 13
    data.points[:, 4] = np.nan
    assert measure_points(data).table.PC1.count() == 13


def test_units_are_never_mixed(data):
    def sizes(**options):
        return measure_points(data, **options).table.centroid_size

    in_pixels = EXPECTED.centroid_size / data.scales
    np.testing.assert_allclose(sizes(scale=2), 2 * in_pixels)
    data.scales[0] = np.nan
    np.testing.assert_allclose(sizes(), [np.nan, *EXPECTED.centroid_size[1:]])
    np.testing.assert_allclose(sizes(scale=0.01), EXPECTED.centroid_size)
    assert "s0.jpg is over 4 times" in " ".join(measure_points(data, scale=0.1).notes)
    data.scales[2:] = np.nan
    np.testing.assert_allclose(sizes(), 0.012 * in_pixels)
    data.scales[:] = np.nan
    np.testing.assert_allclose(sizes(), in_pixels)


def test_pictures_lend_their_calibration_and_names_stay_text(command):
    Path("photos").mkdir()
    tifffile.imwrite(
        "photos/=<b>$a$.tif",
        np.zeros((50, 50), np.uint8),
        imagej=True,
        resolution=(2, 1),
        metadata={"unit": "mm"},
    )
    Path("p.csv").write_text("name,point,x,y\n=<b>$a$.tif,Tip,10,10\n=<b>$a$.tif,base,16,14\n")
    command("measure p.csv --photos photos --out m --distance tip 2")
    (row,) = pd.read_csv("m/measurements.csv").itertuples()
    assert (row.name, row.unit, row.distance_Tip_base) == ("'=<b>$a$.tif", "mm", 5)
    assert "they are Tip, base" in command("measure p.csv --out m --distance a b", fails=True)


def test_specimens_of_one_shape_have_no_components():
    triangle = np.array([[1, 1], [5, 1], [1, 4]])
    measured = measure_points(annotations([k * triangle for k in (1, 2, 3, 4)] + [0 * triangle]))
    assert "PC1" not in measured.table
    assert not measured.table.outlier.any()
    tests, _ = groups.compared(measured, pd.DataFrame({"age": [1.0, 2, 3, 4, 5]}))
    assert (tests.measure.tolist(), tests.n[0]) == (["centroid_size"], 4)


def test_p_is_that_of_all_the_permutations(rng):
    values = rng.normal(size=8) + np.repeat([0, 1.0], 4)
    gaps = [abs(values[list(half)].mean() - values.mean()) for half in combinations(range(8), 4)]
    test = permutation_test(values[:, None], pd.Series(list("aaaabbbb"), dtype=object))
    assert test.p == pytest.approx(np.mean(np.array(gaps) >= gaps[0] - 1e-12), abs=0.04)
    assert test.r_squared == pytest.approx(stats.pearsonr(values, np.arange(8) // 4)[0] ** 2)


def test_metadata_as_people_keep_it(tmp_path):
    path = tmp_path / "m.csv"
    path.write_text("plot;mass;file;sex\n2;1,5;b.JPG;F\n1;;a.jpg;\n1;2,5;c.tif;f\n")
    names = [r"C:\Users\José\a.JPG", "b", "c_mask.png", "d.png"]
    table = groups.read_columns(path, names, classes=["Plot"]).astype(object).fillna("")
    assert table.to_numpy().tolist() == [["1", "", ""], ["2", 1.5, "F"], ["1", 2.5, "F"], [""] * 3]
    path.write_text("file;mass;count\nb;1,5;1.000\nd;2,5;1.317\n")
    with pytest.raises(ValueError, match=r"under 'count'.*may be decimal"):
        groups.read_columns(path, names, [])


def test_groups_that_were_annotated_differently_get_a_warning(data):
    data.states[7:] = "proposed"
    data.states[0, :2] = "checked"
    metadata = pd.DataFrame(
        {
            "week": pd.Series(["one"] * 7 + ["two"] * 7, dtype=object),
            "sex": pd.Series(["", *"fmfmfm", "", *"fmfmfm"], dtype=object).replace("", np.nan),
            "mass": np.arange(14.0),
            "id": pd.Series(data.names, dtype=object),
        }
    )
    measured = measure_points(data)
    assert "clicked 40 and checked 2, and 42 are only proposed" in measured.notes[1]
    tests, notes = groups.compared(measured, metadata)
    by_week, by_mass = (note for note in notes if note.startswith("Warning"))
    assert "100% of the points are proposed in two, but 0% in one" in by_week
    assert "its higher values" in by_mass
    assert dict(zip(tests.column, tests.n, strict=True)) == {"week": 14, "sex": 12, "mass": 14}
