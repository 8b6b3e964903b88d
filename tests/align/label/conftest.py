import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


class Server:
    """The real command, in a process of its own."""

    def __init__(self, arguments):
        command = [sys.executable, "-c", "from liefit.cli import main; main()", "label"]
        command += [*shlex.split(arguments), "--no-browser", "--features", "edges"]
        environment = os.environ | {"PYTHONUNBUFFERED": ""}
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        self.address = self.process.stdout.readline().split()[-1]

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Page:
    """A tab, which is driven as a person would, and looks into the page only to find places."""

    def __init__(self, tab):
        self.tab = tab
        self.wait()

    def wait(self, condition="true"):
        """Wait until the picture shows and all is saved, and then for the condition."""
        ready = "store.data && store.isSaved && !document.querySelector('[aria-busy=true]')"
        self.tab.wait_for_function(f"() => {ready} && ({condition})", timeout=120_000, polling=50)

    def wait_for_proposals(self):
        self.wait("store.data.queue.every(app.editor.hasProposals)")
        self.wait("!store.progress && !app.isWaiting")

    @property
    def index(self):
        return self.tab.evaluate("app.index")

    def on_screen(self, xy):
        return self.tab.evaluate(
            """([x, y]) => {
              const place = viewer.toScreen({ x, y });
              return [place.x + viewer.size.left, place.y + viewer.size.top];
            }""",
            np.asarray(xy, float).tolist(),
        )

    def click(self, *places):
        for xy in places:
            self.tab.mouse.click(*self.on_screen(xy))
        self.wait()

    def drag(self, start, end):
        self.tab.mouse.move(*self.on_screen(start))
        self.tab.mouse.down()
        self.tab.mouse.move(*self.on_screen(end), steps=4)
        self.tab.mouse.up()
        self.wait()

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)
        self.wait()

    def push(self, name):
        self.tab.get_by_role("button", name=name, exact=True).click()
        self.wait()

    def text(self, name):
        return self.tab.text_content(f"#{name}")


@pytest.fixture
def truth(lopsided, command):
    """Of the four pictures in `photos`. A fifth lies beside that folder."""
    Path("photos").mkdir()
    for index, image in enumerate(lopsided[0][:5]):
        Image.fromarray(image).save(f"photos/w{index}.png" if index < 4 else "w4.png")
    return lopsided[1][:5]


@pytest.fixture
def serve(command):
    servers = []
    yield lambda arguments: servers.append(Server(arguments)) or servers[-1]
    for server in servers:
        server.process.returncode or server.kill()


@pytest.fixture
def visit(browser):
    errors, requests = [], []

    def open_page(server, **options):
        tab = browser.new_page(**options)
        for event in ("pageerror", "dialog"):
            tab.on(event, lambda error: errors.append(error))
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(server.address)
        return Page(tab)

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not errors
    assert all(url.startswith(("http://127.0.0.1:", "data:")) for url in requests)
