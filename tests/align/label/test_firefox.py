"""Playwright cannot drive a stock Firefox, so this speaks Firefox's own Marionette to it."""

import json
import shutil
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

PREFERENCES = {"marionette.port": 0, "network.dns.disabled": "true", "network.proxy.type": 0}
CURRENT = "document.querySelector('#pictures').selectedIndex"
ENTER = "\ue007"


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self.answer()
        self.ask("NewSession")

    def answer(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def ask(self, name, **arguments):
        message = json.dumps([0, 1, f"WebDriver:{name}", arguments]).encode()
        self.stream.write(b"%d:%b" % (len(message), message))
        self.stream.flush()
        *_, error, result = self.answer()
        assert not error
        return result.get("value")

    def value(self, expression):
        return self.ask("ExecuteScript", script=f"return {expression}")

    def wait(self, condition="true"):
        ready = "saved.textContent == 'Saved' && !document.querySelector('[aria-busy=true]')"
        deadline = time.monotonic() + 120
        while not self.value(f"{ready} && {condition}"):
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def click(self, places):
        """The picture, of 200 × 150, fills the canvas."""
        box = self.value("picture.getBoundingClientRect().toJSON()")
        zoom = min(box["width"] / 200, box["height"] / 150)
        middle = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        steps = []
        for x, y in (middle + zoom * np.subtract(places, (99.5, 74.5))).tolist():
            steps += [{"type": "pointerMove", "x": round(x), "y": round(y)}]
            steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.ask("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])
        self.wait()

    def press(self, key):
        steps = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.ask("PerformActions", actions=[{"type": "key", "id": "keys", "actions": steps}])
        self.wait()


@pytest.fixture
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or pytest.skip("needs Firefox")
    profile = tmp_path_factory.mktemp("profile")
    lines = (f'user_pref("{key}", {value});\n' for key, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = ["timeout", "300", program, "--headless", "--marionette", "--profile", profile]
    with subprocess.Popen(command) as process:
        port = profile / "MarionetteActivePort"
        while not (port.exists() and port.read_text()) and process.poll() is None:
            time.sleep(0.1)
        with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
            yield Firefox(connection.makefile("rwb"))
        process.terminate()


def test_firefox_clicks_accepts_and_draws(truth, serve, firefox):
    firefox.ask("Navigate", url=serve("photos --out a.csv").address)
    firefox.wait()
    first = firefox.value(CURRENT)
    firefox.click(truth[first])
    firefox.press(ENTER)
    firefox.wait(f"{CURRENT} != {first}")
    firefox.press(ENTER)
    firefox.press("c")
    assert firefox.value("document.querySelectorAll('#sheet canvas').length") == 4
    points = pd.read_csv("a.csv")[["x", "y"]].to_numpy().reshape(4, -1, 2)
    np.testing.assert_allclose(points[first], truth[first], atol=0.3)  # it clicks whole pixels
    assert pd.read_csv("a-doubts.csv").state.value_counts()["checked"] == 11

    firefox.ask("Navigate", url=serve("photos --out masks").address)
    firefox.wait()
    firefox.click([(19.5, 19.5), (59.5, 19.5), (59.5, 49.5), (19.5, 49.5)])
    firefox.press(ENTER)
    (path,) = Path("masks").glob("*.png")
    assert np.count_nonzero(Image.open(path)) == 40 * 30
