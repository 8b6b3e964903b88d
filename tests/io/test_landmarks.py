"""Landmark files as other programs write them, and as they need them back."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from liefit.io.annotations import Annotations
from liefit.io.landmarks import read_landmarks, side_table, write_landmarks
from liefit.io.landmarks.signature import are_signed, signed
from liefit.io.reading import open_pictures
from PIL import Image, ImageOps

POINTS = np.array([[110.5, 20], [30, 140.25], [200, 90]])  # on 2.png, of 320 × 240
OUTS = [
    ("a.tps", None),
    ("a.json", None),
    ("a.tsv", None),
    ("a.csv", "long"),
    ("a.csv", "wide"),
    ("a.csv", "imagej"),
    ("a.csv", "deeplabcut"),
    ("a", "labelme"),
]


@pytest.fixture
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for number in "123":
        Image.new("L", (320, 240)).save(f"photos/{number}.png")
    return open_pictures("photos")


def read(text, pictures=None, name="given.txt", **options):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_landmarks(Path(name), pictures, **options)


def filled(data, pictures, name, **options):
    """Propose all that is missing, and return the written text."""
    missing = data.states == "missing"
    missing[len(pictures) :] = False
    data.points[missing] = np.broadcast_to(POINTS + 5, data.points.shape)[missing]
    data.states[missing] = "proposed"
    write_landmarks(Path(name), data, pictures, **options)
    return Path(name).read_bytes().decode("latin-1")


def rows(pattern, points=POINTS):
    return "".join(pattern.format(k=k + 1, x=x, y=y) + "\n" for k, (x, y) in enumerate(points))


def coco(*annotations, size=(320, 240), categories=("wing",), file="2.png"):
    image = {"id": 7, "file_name": file, "width": size[0], "height": size[1]}
    kinds = [
        {"id": k, "name": name, "keypoints": list("abc")} for k, name in enumerate(categories, 1)
    ]
    marks = [{"id": k, "image_id": 7, "category_id": 1} | own for k, own in enumerate(annotations)]
    return json.dumps({"images": [image], "annotations": marks, "categories": kinds})


def keypoints(points, visibility=(2, 1, 2)):
    return {"keypoints": np.c_[points, visibility].ravel().tolist()}


TPS = "LM=3\n" + rows("{x} {y}", POINTS * (1, -1) + (0, 240))
FLAT = ",".join(map(str, POINTS.ravel()))
SHAPES = [
    {"label": title, "points": [xy], "shape_type": "point"}
    for title, xy in zip("abc", (POINTS + 0.5).tolist(), strict=True)
]
SAME = {
    "wide": f"id,X1,Y1,X2,Y2,X3,Y3\n2.png,{FLAT}\n3.png,,,,,,\n",
    "wide, with a total": f"name,X1,Y1,X2,Y2,X3,Y3\n2.png,{FLAT}\nTotal,{FLAT}\n",
    "wide, with no titles": f"2,{FLAT}\n",
    "wide, with the axes apart": "sex;file;x1;x2;x3;y3;y1;y2\nf;2.png;110,5;30;200;90;20;140,25\n",
    "wide, from R": f"X,image,a.x,a.y,bX,bY,x_c,y_c\n1,2.png,{FLAT}\n",
    "wide, with zeros and -1": f"1,0,0,0,0,0,0\n2,{FLAT}\n3,-1,-1,NA,NA,-999,-999\n",
    "wide, with its points out of order": "Y2,X2,name,X10,Y10,Y1,X1\n140.25,30,2,200,90,20,110.5\n",
    "long, out of order": "name,lm,x,y\n2,LM10,200,90\n2,LM2,30,140.25\n2,LM1,110.5,20\n",
    "ImageJ, with counters": "Label,X,Y,Counter\n2,200,90,2\n2,110.5,20,0\n2,30,140.25,1\n",
    "long": "name,landmark,x,y\n" + rows("2.png,p{k},{x},{y}"),
    "long, by order": "y (px),picture,x (px)\n" + rows("{y},2.png,{x}"),
    "long, with the landmark first": "landmark,specimen,x,y\n" + rows("{k},2,{x},{y}"),
    "long, with a row's id": "id,x,y,specimen\n" + rows("{k},{x},{y},2"),
    "long, with the name once": "name,point,x,y\n2.png" + rows(",p{k},{x},{y}"),
    "ImageJ": " ,Label,Area,Mean,X,Y\n"
    + rows("{k},2.png:0012-0345,0,9{k},{x},{y}")
    + "4,SD,0,1,5,6\n",
    "TPS": TPS + "IMAGE=2.png\n",
    "TPS, by its ID": TPS + "ID=2\n",
    "TPS, with commas": TPS.replace(".", ",").replace("\n", "\r\n") + "image=2.png\r\n",
    "TPS, with a curve": TPS.replace("LM=3", "LM=1").replace("30.0", "CURVES=1\nPOINTS=2\n30")
    + "ID=2",
    "TPS, with an outline": TPS + "OUTLINES=1\nPOINTS=2\n1 2\n3 4\nIMAGE=2.png\n",
    "TPS, with empty records": f"LM=3\n0 0\n0 0\n0 0\nID=1\n{TPS}ID=2\nLM=0\nIMAGE=gone.png\n",
    "TPS, from Windows": (TPS + "IMAGE=C:\\Users\\José\\2.PNG\n").encode("cp1252"),
    "COCO": coco(keypoints(POINTS + 0.5)),
    "COCO, of smaller copies": coco(keypoints((POINTS + 0.5) / 2), size=(160, 120)),
    "COCO, in shares": coco(keypoints((POINTS + 0.5) / (320, 240))),
    "DeepLabCut": f"scorer{',Ann' * 6}\nbodyparts,a,a,b,b,c,c\ncoords{',x,y' * 3}\n2.png,{FLAT}\n",
    "DeepLabCut, with split paths": (
        f"scorer,,{',Ann' * 6}\nindividuals,,{',one' * 6}\nbodyparts,,,a,a,b,b,c,c\n"
        f"coords,,{',x,y' * 3}\ndata,v,2.png,{FLAT}\n"
    ),
    "DeepLabCut, rearranged": (
        f"{'Ann,' * 6}scorer,note\na,a,b,b,c,c,bodyparts,ok\n"
        f"{'x,y,' * 3}coords,ok\n{FLAT},2.png,ok\n"
    ),
    "labelme": json.dumps(
        {"shapes": SHAPES, "imagePath": "../2.png", "imageWidth": 320, "imageHeight": 240}
    ),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_every_format_gives_the_same_points_and_is_written_again(pictures, text):
    data = read(text, pictures)
    np.testing.assert_allclose(data.points[1], POINTS)
    assert data.by_person.sum() == 3
    name = {"tps": "a.tps", "coco": "a.json", "labelme": "a.json"}.get(data.layout.format, "a.csv")
    filled(data, pictures, name)
    for _ in ("with its side table", "without"):
        again = read_landmarks(Path(name), pictures)
        np.testing.assert_allclose(again.points[:3], [POINTS + 5, POINTS, POINTS + 5], atol=0.03)
        assert again.states[:3, 0].tolist() == ["proposed", "clicked", "proposed"]
        assert again.titles == data.titles
        side_table(Path(name)).unlink(missing_ok=True)


@pytest.mark.parametrize(("name", "format"), OUTS)
def test_all_that_is_known_comes_back_from_each_format(pictures, name, format, rng):
    data = Annotations.empty(pictures.names, ["=tip", "x", "é, (2)", "x'"])
    data.points[:] = rng.uniform(0, 239, (3, 4, 2)).round(2)
    data.states[:] = [
        ["clicked", "checked", "absent", "proposed"],
        ["proposed"] * 4,
        ["missing"] * 4,
    ]
    data.points[np.isin(data.states, ("absent", "missing"))] = np.nan
    data.points[0, 0] = 0
    data.errors[data.states == "proposed"] = 1.25
    data.to_check[1, 2], data.scales[:2], data.curves = True, 0.0123, (2,)
    write_landmarks(Path(name), data, pictures, photos=Path("photos"), out_format=format)
    again = read_landmarks(Path(name), pictures)
    assert (again.titles, again.curves) == (data.titles, data.curves)
    assert (again.states.tolist(), again.to_check.tolist()) == (
        data.states.tolist(),
        data.to_check.tolist(),
    )
    np.testing.assert_allclose(again.points, data.points, atol=0.0101)
    np.testing.assert_allclose(again.errors, data.errors)
    np.testing.assert_allclose(again.scales, data.scales)


@pytest.mark.parametrize(("name", "format"), OUTS[:-1])
def test_a_file_with_no_points_yet_can_be_read(pictures, name, format):
    write_landmarks(Path(name), Annotations.empty(pictures.names), pictures, out_format=format)
    again = read_landmarks(Path(name), pictures)
    assert again.names == pictures.names
    assert np.isnan(again.points).all()


def test_a_signature_survives_no_move(rng):
    points = signed(rng.uniform(0, 9000, (6, 300, 2)))
    assert are_signed(points).all()
    for moved in (points + np.array([1, 0]), points.round(2), rng.uniform(0, 999, (6, 300, 2))):
        assert not are_signed(moved).any()


def test_a_tps_is_written_as_geomorph_needs_it(pictures):
    outline = b"OUTLINES=1\nPOINTS=2\n1 2\n3 4\nIMAGE=C:\\Jos\xe9\\2.PNG\nID=0\nSCALE=0,01\n"
    data = read(TPS.replace(".", ",").encode() + outline, pictures)
    data.points[0, 0], data.states[0, :2] = (-0.4, 240.3), ["clicked", "absent"]
    first, second, third = filled(data, pictures, "a.tps").split("LM=3\n")[1:]
    assert first.startswith("0.00000 0.00100\n-1.00000 -1.00000\n")
    assert second.endswith("150.00000\n" + outline.decode("latin-1").replace(",", "."))
    assert (first.split()[-1], third.split()[-1]) == ("ID=1", "ID=2")


def test_a_landmark_that_tpsdig_adds_leaves_the_others_their_names(pictures):
    data = read(SAME["long"], pictures)
    text = filled(data, pictures, "a.tps").replace("LM=3\n", "LM=4\n50 60\n")
    assert read(text, pictures, "a.tps").titles == ["1", "p1", "p2", "p3"]


def test_a_file_that_lists_the_pictures_keeps_its_order_and_its_other_columns(pictures):
    data = read(f"sex,name,X1,Y1,X2,Y2,X3,Y3\nm,3.png,,,,,,\nf,2.png,{FLAT}\n", pictures)
    filled(data, pictures, "a.csv")
    table = pd.read_csv("a.csv").fillna("")
    assert (list(table.name), list(table.sex)) == (["3.png", "2.png", "1.png"], ["m", "f", ""])


@pytest.mark.parametrize(
    "text",
    [
        "n,name,what,x,y\n1,1,tip,10,20\n2,1,base,30,40\n1,2,Base,70,80\n2,2,Tip,50,60\n",
        "name,point,what,x,y\n1,1,tip,10,20\n1,2,base,30,40\n2,1,base,70,80\n2,2,tip,50,60\n",
        " ,Label,Mean,X,Y\n1,1.png,3,10,20\n2,1.png,4,30,40\n3,2.png,1,50,60\n4,2.png,2,70,80\n",
        "file,mean,x,y\n1.png,7.5,10,20\n1.png,4,30,40\n2.png,1,50,60\n2.png,200,70,80\n",
        "x,landmark,y,specimen\n10,1,20,1\n30,2,40,1\n70,2,80,2\n50,1,60,2\n",
    ],
)
def test_neither_a_counter_nor_a_measurement_names_the_points(pictures, text):
    assert read(text, pictures).points[:2].ravel().tolist() == [10, 20, 30, 40, 50, 60, 70, 80]


@pytest.mark.parametrize(
    ("text", "words", "flags"),
    [
        ("a,b,x,y\n1,2,110.5,20\n1,1,9,9\n2,2,9,9\n", "--name-column", {"name_column": "b"}),
        (
            "name,x,y\n" + rows("2,{x},{y}", (POINTS + 0.5) / (320, 240)),
            "--units",
            {"units": "shares"},
        ),
        ("name,x,y\n" + rows("2,{x},{y}", POINTS / 50), "--pixels-per-unit", {"units": 50.0}),
        (coco(keypoints(POINTS + 0.5), size=(160, 120)), "--units pixels", {"units": "pixels"}),
        (
            coco(
                keypoints(POINTS + 0.5),
                keypoints(POINTS) | {"category_id": 2},
                categories=("wing", "leg"),
            ),
            "wing, leg; choose with --category",
            {"category": "wing"},
        ),
    ],
)
def test_what_is_ambiguous_names_the_flag_that_settles_it(pictures, text, words, flags):
    with pytest.raises(ValueError, match=words):
        read(text, pictures)
    np.testing.assert_allclose(read(text, pictures, **flags).points[1, 0], POINTS[0])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "name,point,x,y\n1,base,30,40\n2,bsae,50,60\n1,tip,70,80\n2,tipp,9,9\n",
            "Spell them alike",
        ),
        ("name,point,x,y\n1,tip,30,40\n1,tip,50,60\n", "line 3: 1 has tip twice"),
        ("name,x1,y1,z1\n1,30,40,1\n2,50,60,2\n", "three dimensions"),
        ("name,X1,Y1,X2\n1,30,40,50\n", "X2, but no partner"),
        (" ,Mean,X,Y\n1,3,10,20\n2,4,30,40\n", "Display label"),
        (f"{TPS}ID=1\nLM=2\n1 2\n3 4\nID=2\n", "2 has 2 points, and 1 has 3"),
        (f"{TPS}ID=0\n{TPS}ID=1\n", "only counts its records"),
        ("name,x (mm),y (mm)\n1,30,40\n1,100,90\n", "are in mm; give --pixels-per-unit"),
        (f"{TPS}ID=1\n{TPS}IMAGE=1.png\n", "two sets of points"),
    ],
)
def test_a_file_that_cannot_be_right_is_refused(pictures, text, words):
    with pytest.raises(ValueError, match=words):
        read(text, pictures)


def test_coco_gains_points_and_no_second_annotation(pictures):
    box = {"bbox": [20, 10, 200, 150], "area": 5}
    other = {"category_id": 2, "bbox": [1, 1, 2, 2], "segmentation": [[1, 1, 3, 3, 1, 3]]}
    for given in (box, box | keypoints(POINTS + 0.5, (1, 0, 2))):
        data = read(coco(given, other, categories=("wing", "label")), pictures, category="wing")
        file = json.loads(filled(data, pictures, "a.json"))
        kept, ours = (own for own in file["annotations"] if own["image_id"] == 7)
        assert (kept | other, ours | box, ours["num_keypoints"]) == (kept, ours, 3)
        assert all({"segmentation", "bbox", "iscrowd"} <= set(own) for own in file["annotations"])
    assert ours["keypoints"][2::3] == [1, 2, 2]


@pytest.mark.parametrize(
    ("tags", "unit"),
    [
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "um"}}, 2),
        ({"resolution": (300, 300), "resolutionunit": "inch"}, 300),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, 1),
    ],
)
def test_imagej_reports_in_the_units_of_the_picture(pictures, tags, unit):
    tifffile.imwrite("photos/t.tif", np.zeros((240, 320), np.uint8), **tags)
    pictures = open_pictures("photos")
    data = read(" ,Label,X,Y\n" + rows("{k},t.tif,{x},{y}", POINTS / unit), pictures)
    np.testing.assert_allclose(data.points[3], POINTS)
    filled(data, pictures, "a.csv")
    np.testing.assert_allclose(pd.read_csv("a.csv")[["X", "Y"]][9:], POINTS / unit, atol=1e-5)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_points_on_stored_pixels_land_where_pillow_turns_them(pictures, orientation):
    stored = Image.new("L", (320, 240))
    stored.putpixel((110, 20), 255)
    (exif := Image.Exif())[274] = orientation
    stored.save("photos/t.png", exif=exif)
    pictures = open_pictures("photos")
    upright = np.argwhere(np.asarray(ImageOps.exif_transpose(Image.open("photos/t.png"))))[:, ::-1]
    np.testing.assert_allclose(read(" ,Label,X,Y\n1,t.png,110,20\n", pictures).points[3], upright)
    with pytest.raises(ValueError, match="--pixels stored"):
        read("LM=1\n110 220\nIMAGE=t.png\n", pictures)
    data = read("LM=1\n110 220\nIMAGE=t.png\n", pictures, pixels="stored")
    np.testing.assert_allclose(data.points[3], upright)
    write_landmarks(Path("a.tps"), data, pictures)
    assert "110.00000 220.00000" in Path("a.tps").read_text()
    np.testing.assert_allclose(read_landmarks(Path("a.tps"), pictures).points[3], upright)
    if orientation > 4:  # the stated size tells
        data = read(coco(keypoints([[110.5, 20.5]] * 3), file="t.png"), pictures)
        np.testing.assert_allclose(data.points[3, :1], upright)


def test_two_files_of_one_stem_keep_a_side_table_each(pictures):
    filled(read(SAME["long"], pictures), pictures, "a.tps")
    filled(read(SAME["wide"], pictures), pictures, "a.csv")
    for name, titles in (("a.tps", ["p1", "p2", "p3"]), ("a.csv", ["1", "2", "3"])):
        data = read_landmarks(Path(name), pictures)
        assert data.titles == titles
        np.testing.assert_allclose(data.points[1], POINTS)


def test_a_tps_neither_gains_nor_moves_a_negative_point(pictures):
    assert read("LM=2\n100 -1\n50 60\nID=1\n", pictures).states[0].tolist() == [
        "missing",
        "clicked",
    ]
    with pytest.raises(ValueError, match=r"point 2 of 2\.png lies outside"):
        filled(read("2,9,9,-12,50,90,90\n", pictures), pictures, "a.tps")


def test_a_record_whose_picture_is_away_is_written_as_it_was(pictures):
    data = read(" ,Label,X,Y\n1,away.tif,0.123456,0.2\n2,1.png,50,60\n", pictures)
    data.states[3] = "checked"
    write_landmarks(Path("a.csv"), data, pictures)
    assert "away.tif,0.123456,0.2" in Path("a.csv").read_text()


def test_the_suffix_chooses_the_format(pictures):
    data = read(SAME["wide"], pictures)
    assert filled(data, pictures, "a.TPS").startswith("LM=3")
    assert filled(data, pictures, "a.csv").startswith("id,X1")
    with pytest.raises(ValueError, match="no landmark file ends like"):
        filled(data, pictures, "a.xlsx")
