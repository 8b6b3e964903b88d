import gzip
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from liefit.data.download import Unreachable, fetch
from liefit.data.sources import RemoteFile, Source

CONTENT = b"the real data"
FILE = RemoteFile("a.gz", hashlib.sha256(CONTENT).hexdigest(), (), of_content=True)
SOURCE = Source("toy", "Toy", "STAND-IN", "digits", (FILE,))
SERVED = {"good": gzip.compress(CONTENT), "page": b"<!DOCTYPE html>", "wrong": gzip.compress(b"x")}


@pytest.fixture
def mirrors(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name, content in SERVED.items():
        (tmp_path / name / "toy").mkdir(parents=True)
        (tmp_path / name / "toy" / "a.gz").write_bytes(content)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield lambda *names: [f"http://127.0.0.1:{server.server_port}/{name}" for name in names]
        server.shutdown()


def test_failed_mirrors_give_way_to_the_next(mirrors, tmp_path):
    fetch(SOURCE, tmp_path / "data", mirrors("missing", "page", "good"))
    assert (tmp_path / "data/toy/a.gz").read_bytes() == SERVED["good"]


def test_a_wrong_checksum_is_an_error_and_leaves_nothing(mirrors, tmp_path):
    with pytest.raises(ValueError, match="checksum"):
        fetch(SOURCE, tmp_path / "data", mirrors("wrong", "good"))
    assert not list((tmp_path / "data/toy").iterdir())


def test_files_at_hand_are_checked_and_kept(mirrors, tmp_path):
    fetch(SOURCE, tmp_path / "good", [])
    with pytest.raises(ValueError, match="checksum"):
        fetch(SOURCE, tmp_path / "wrong", [])
    assert SOURCE.is_present(tmp_path / "wrong")
    with pytest.raises(Unreachable):
        fetch(SOURCE, tmp_path / "data", mirrors("page"))
