"""The server's guards, and the files under it."""

import os
from io import BytesIO
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import psutil
import pytest
import tifffile
from liefit.align.label.document import Conflict
from liefit.align.label.masks import MaskDocument
from liefit.align.label.points import PointDocument
from liefit.align.label.server import make_app
from liefit.io.reading import open_pictures
from PIL import Image

ONE = "LM=2\n50 60\n90 70\nIMAGE=w1.png\nSCALE=0.5\nLM=2\n1 2\n3 4\nIMAGE=gone.png\nSCALE=0.5\n"


def client_of(document):
    proposer = Mock(progress=None, notices=[], failure=None)
    return make_app(document, proposer, "token", "ticket").test_client()


def test_it_answers_only_its_own_page_and_only_with_pictures(truth):
    client = client_of(PointDocument(Path("a.tps"), open_pictures("photos")))
    part = "?left=0&top=0&right=200&bottom=150&shrink=1&exact=true"
    sent = Image.open(BytesIO(client.get(f"/token/picture/1{part}").data))
    np.testing.assert_array_equal(sent, Image.open("photos/w1.png"))
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert client.post("/token/changes", json={"changes": []}, headers=tunnel).status_code == 200
    for address, headers, status in [
        ("/", {}, 403),
        ("/other/state", {}, 403),
        ("/token/state", {"Host": "example.invalid"}, 403),
        ("/token/state", {"Origin": "http://localhost:1"}, 403),
        ("/token/state", {"Origin": "null"}, 403),
        (f"/token/picture/4{part}", {}, 404),
        ("/token/picture/../w4.png", {}, 404),
        ("/token/a.tps", {}, 404),
        (f"/token/picture/1{part.replace('200', '201')}", {}, 400),
        ("/ticket", {}, 302),
        ("/ticket", {}, 403),
    ]:
        assert client.get(address, headers=headers).status_code == status, address
    assert client.post("/token/changes", json={"changes": [{"kind": "point"}]}).status_code == 400


def test_it_listens_on_loopback_alone(truth, serve):
    listening = psutil.Process(serve("photos --out a.tps").process.pid).net_connections()
    assert [connection.laddr.ip for connection in listening] == ["127.0.0.1"]


def test_contrast_reaches_shades_that_8_bits_would_merge(command):
    ramp = np.uint16(np.arange(64 * 64).reshape(64, 64) * 16)
    tifffile.imwrite("a.tif", ramp)
    client = client_of(PointDocument(Path("a.tps"), open_pictures("a.tif")))
    part = "/token/picture/0?left=0&top=0&right=64&bottom=1&shrink=1&exact=true"
    counts = [
        len(np.unique(Image.open(BytesIO(client.get(part + more).data))))
        for more in ("", "&high=0.02")
    ]
    assert counts == [5, 64]


def test_another_programs_file_is_copied_first_and_keeps_its_other_records(truth):
    Path("a.tps").write_text(ONE)
    document = PointDocument(Path("a.tps"), open_pictures("photos"))
    document.change([{"kind": "title", "before": "1", "after": "tip"}])
    text = Path("a.tps").read_text()
    assert Path("a-original-1.tps").read_text() == ONE
    assert "1.00000 2.00000\n3.00000 4.00000\nIMAGE=gone.png" in text
    assert text.count("SCALE=0.5") == 5


def test_nothing_is_saved_over_a_file_that_cannot_be_read(truth):
    client = client_of(PointDocument(Path("a.tps"), open_pictures("photos")))
    Path("a.tps").write_text("LM=2\n5 6\nIMAGE=w0.png\n")
    change = {"kind": "scale", "picture": 0, "before": None, "after": 2}
    assert (
        "another program"
        in client.post("/token/changes", json={"changes": [change]}).json["refusal"]
    )
    assert Path("a.tps").read_text() == "LM=2\n5 6\nIMAGE=w0.png\n"


def test_a_deleted_file_is_restored_and_its_side_table_is_never_lost(truth):
    Path("one.tps").write_text(ONE)
    document = PointDocument(Path("a.csv"), open_pictures("photos"), Path("one.tps"))
    assert document.notices == ["1 records of one.tps are of other pictures, and stay there."]
    text, side = Path("a.csv").read_text(), Path("a-doubts.csv").read_text()
    Path("a.csv").unlink()
    document.refresh()
    assert Path("a.csv").read_text() == text
    Path("a.csv").unlink()
    PointDocument(Path("a.csv"), open_pictures("photos"))
    assert Path("a-earlier-1-doubts.csv").read_text() == side


def test_a_proposed_mask_is_known_without_the_side_table(truth):
    folder = MaskDocument(Path("masks"), open_pictures("photos")).folder
    for index, state in enumerate(["proposed", "checked"]):
        folder.write(index, np.eye(150, 200, dtype=np.uint8), state)
    Path("masks/masks.csv").unlink()
    masks = MaskDocument(Path("masks"), open_pictures("photos")).described()["masks"]
    assert [mask["state"] for mask in masks] == ["proposed", "drawn", "missing", "missing"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--out notes.csv", "needs a column of file names"),
        ("--out a.png", "no landmark file ends like"),
        ("--out photos", "did not write"),
        ("--out a.tps --points one.tps", "has no side table"),
        ("--out other.tps", "only for other pictures"),
    ],
)
def test_a_file_that_is_not_for_it_is_left_alone(truth, command, arguments, words):
    Path("notes.csv").write_text("name,sex\nw0.png,f\n")
    Path("one.tps").write_text(ONE)
    Path("a.tps").write_text(ONE)
    Path("other.tps").write_text(ONE.replace("w1", "z"))
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert words in command(f"label photos {arguments}", fails=True)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_a_mask_that_an_editor_changed_counts_as_drawn_and_is_not_overwritten(truth):
    Path("drawn").mkdir()
    Image.fromarray(np.uint8(255 * np.eye(150, 200))).save("drawn/w0_mask.png")
    document = MaskDocument(Path("masks"), open_pictures("photos"), Path("drawn"), Path("photos"))
    assert document.described()["labels"] == [{"number": 255, "name": "label 255"}]
    known = document.described_mask(0)
    edited = Image.open("masks/w0.png").convert("RGB")
    edited.paste(edited.getpixel((0, 0)), (100, 0, 120, 20))
    edited.save("masks/w0.png")
    os.utime("masks/w0.png", (1, 1))
    blank = {"state": "drawn", "runs": [[0, 30000]]}
    with pytest.raises(Conflict):
        document.change([{"kind": "mask", "picture": 0, "before": known, "after": blank}])
    assert np.count_nonzero(document.folder.read(0)) == 550
    assert pd.read_csv("masks/masks.csv").state[0] == "drawn"
