import gzip
import hashlib
import threading
from contextlib import suppress
from functools import partial
from http.server import (
    BaseHTTPRequestHandler,
    HTTPServer,
    SimpleHTTPRequestHandler,
    ThreadingHTTPServer,
)

import pytest
import requests
from liefit_workflow.data import download
from liefit_workflow.data.download import Unreachable, fetch
from liefit_workflow.data.sources import RemoteFile, Source

CONTENT = b"the real data"
FILE = RemoteFile("a.gz", hashlib.sha256(CONTENT).hexdigest(), (), of_content=True)
SOURCE = Source("toy", "Toy", "STAND-IN", "digits", (FILE,))
SERVED = {
    "good": gzip.compress(CONTENT),
    "page": b"<!DOCTYPE html>",
    "wrong": gzip.compress(b"x"),
    "empty": b"",
}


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
    fetch(SOURCE, tmp_path / "data", mirrors("missing", "page", "empty", "good"))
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
    with pytest.raises(Unreachable, match=r"404.*a web page.*an empty file"):
        fetch(SOURCE, tmp_path / "data", mirrors("missing", "page", "empty"))


LARGE = bytes(range(256)) * 6000


class Drive(BaseHTTPRequestHandler):
    """It asks for a confirmation, is then busy, and then breaks off."""

    def do_GET(self):
        asked = self.server.asked
        if "confirm" not in self.path:
            action = f"http://127.0.0.1:{self.server.server_port}/download"
            field = '<input type="hidden" name="confirm" value="t">'
            return self.answer(
                200, f'<form id="download-form" action="{action}">{field}</form>'.encode()
            )
        asked.append(self.headers["Range"])
        start = int((asked[-1] or "bytes=0-")[6:-1])
        headers = {"Content-Disposition": 'attachment; filename="a.zip"'}
        headers |= (
            {"Content-Range": f"bytes {start}-{len(LARGE) - 1}/{len(LARGE)}"} if start else {}
        )
        status = 503 if len(asked) == 1 else 206 if start else 200
        self.answer(status, LARGE[start:], headers, 600_000 if len(asked) < 4 else None)

    def answer(self, status, body, headers=None, sent=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[:sent])


def test_drives_confirmation_is_followed_and_a_broken_download_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSE_S", 0)
    file = RemoteFile(
        "a.zip", hashlib.sha256(LARGE).hexdigest(), ("https://drive.google.com/uc?id=a",)
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), Drive) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        get = requests.Session.get

        def get_here(session, url, **options):
            query = url.partition("?")[2]
            return get(session, f"http://127.0.0.1:{server.server_port}/?{query}", **options)

        monkeypatch.setattr(requests.Session, "get", get_here)
        fetch(Source("toy", "Toy", "", "digits", (file,)), tmp_path)
        server.shutdown()
    assert [path.read_bytes() for path in (tmp_path / "toy").iterdir()] == [LARGE]
    assert server.asked[-1].startswith("bytes=")
