"""`liefit measure` on masks, against the geometry of shapes that are known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from liefit.align.measure.masks import measure_masks
from liefit.align.measure.regions import region_measures
from liefit.io.files import image_files
from liefit.io.masks import digest
from PIL import Image
from scipy.special import ellipe

PALETTE = [0, 0, 0, 200, 0, 0, 0, 0, 200]


def boxes(width=10):
    numbers = np.zeros((40, 60), np.uint8)
    numbers[5:25, 5 : 5 + width], numbers[30:35, 40:50] = 1, 2
    return numbers


def with_palette(numbers):
    image = Image.fromarray(numbers)
    image.putpalette(PALETTE)
    return image


@pytest.mark.parametrize("aspect", [1, 2])
@pytest.mark.parametrize("angle", [0, 0.4, np.pi / 4])
def test_an_ellipse_measures_the_same_however_it_lies(angle, aspect):
    y, x = np.mgrid[-110:110:aspect, -110:110] + 0.3
    places = (x + 1j * y) * np.exp(1j * angle)
    measures = region_measures((places.real / 100) ** 2 + (places.imag / 50) ** 2 < 1, aspect)
    truth = [np.pi * 100 * 50, 400 * ellipe(0.75), 200, 100, 1]
    np.testing.assert_allclose(list(measures.values()), truth, rtol=0.01 * aspect)


def test_holes_and_pieces_count():
    inside = np.zeros((300, 300), bool)
    inside[:100, :200] = inside[200:, 200:] = True
    inside[25:75, 50:100] = False
    measures = region_measures(inside, 1)
    assert (measures["area"], measures["pieces"]) == (27_500, 2)
    assert measures["perimeter"] == pytest.approx(600 + 400 + 200, rel=0.02)


def test_a_folder_from_label_gives_names_states_and_tests(command):
    Path("masks").mkdir()
    rows = [{"name": "z.jpg", "mask": "z.png", "state": "missing", "digest": ""}]
    for index, state in enumerate(["drawn", "checked", *["proposed"] * 3, "drawn"]):
        numbers = boxes(10 + index)
        with_palette(numbers).save(f"masks/{index}.png")
        rows.append([f"{index}.jpg", f"{index}.png", state, digest(numbers)])
        rows[-1] = dict(zip(rows[0], rows[-1], strict=True))
    with_palette(boxes(20)).convert("RGB").save("masks/4.png")  # corrected in a paint program
    pd.DataFrame(rows).to_csv("masks/masks.csv", index=False)
    Path("masks/labels.csv").write_text("number,label\n1,lung\n2,<heart>\n")
    Path("m.csv").write_text("file,sex\n" + "".join(f"{i}.jpg,{'ffmmmf'[i]}\n" for i in range(6)))
    printed = command("measure masks --out masks/m --scale 0.5 --metadata m.csv")
    table = pd.read_csv("masks/m/measurements.csv", index_col="name")
    np.testing.assert_array_equal(table.lung_area, [50, 55, 60, 65, 100, 75, np.nan])
    assert table["<heart>_area"]["4.jpg"] == 12.5
    assert "drew 3 and checked 1, and 2 are only proposed" in printed
    assert "67% of the masks are proposed in m, but 0% in f" in printed
    assert "<heart>" not in Path("masks/m/report.html").read_text()
    assert set(pd.read_csv("masks/m/tests.csv").measure.str[:4]) == {"lung"}
    assert len(image_files(Path("masks"))) == 6  # the plot is not taken for a mask


@pytest.mark.parametrize(
    ("samples", "label"),
    [
        (np.uint8(255 * (boxes() != 1)), "0"),
        (boxes() == 1, "255"),
        (np.where(boxes()[..., None] == 1, [255, 0, 0], 255).astype(np.uint8), "ff0000"),
        (np.where(boxes()[..., None] == 1, [0, 0, 0, 255], 0).astype(np.uint8), "0"),
        (np.uint16(boxes() == 1) * 300, "300"),
    ],
)
def test_the_background_is_never_measured(tmp_path, samples, label):
    Image.fromarray(samples).save(tmp_path / "a.png")
    table = measure_masks(tmp_path, None, None, None).table
    assert table.filter(like="area").iloc[0].to_dict() == {f"label_{label}_area": 200}


def test_a_masks_pixel_size_is_its_own_or_its_pictures(tmp_path):
    for name, resolution in (("masks/a_mask.tif", (2, 2)), ("photos/a.tif", (4, 1))):
        (tmp_path / name).parent.mkdir()
        unit = {"unit": "um"}
        tifffile.imwrite(
            tmp_path / name, boxes(), imagej=True, resolution=resolution, metadata=unit
        )
    own = measure_masks(tmp_path / "masks", None, None, None).table
    assert own.label_1_area[0] == pytest.approx(200 * 0.0005**2)
    lent = measure_masks(tmp_path / "masks", image_files(tmp_path / "photos"), None, None).table
    assert lent.label_1_major_axis[0] == pytest.approx(4 * 0.02 / 12**0.5, rel=0.01)
    assert lent.label_1_minor_axis[0] == pytest.approx(4 * 0.0025 / 12**0.5, rel=0.01)


def test_photographs_are_refused(command, rng):
    Image.fromarray(rng.integers(0, 255, (20, 20), np.uint8)).save("a.png")
    assert "not photographs" in command("measure a.png --out m", fails=True)
    assert not Path("m").exists()
