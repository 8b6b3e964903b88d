"""How long `liefit label` keeps a person waiting, timed by asking its server as the page does."""

import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from PIL import Image

from liefit_workflow.studies.labelling import naming, setting
from liefit_workflow.studies.speed import timed

OVERVIEW_SIDE = 1600  # as the page asks for it
GRAIN = 4  # grey levels of a camera's noise, without which a JPEG would decode too quickly
N_DISTINCT = 5  # large pictures; the others are links to them


class Session:
    def __init__(self, address: str) -> None:
        self.address = urlsplit(address)

    def ask(self, path: str, body: Any = None) -> bytes:
        connection = HTTPConnection(self.address.netloc)
        method, text = ("POST", json.dumps(body)) if body else ("GET", None)
        connection.request(
            method, self.address.path + path, text, {"Content-Type": "application/json"}
        )
        answer = connection.getresponse()
        if answer.status != 200:
            raise RuntimeError(f"{path}: {answer.read().decode()}")
        return answer.read()

    def set_right(self, picture: int, points: np.ndarray, count: int) -> None:
        """Click the first `count` points of a picture."""
        described = json.loads(self.ask("state"))["data"]
        changes = setting(described, picture, points)
        self.ask("changes", {"changes": changes[:count]})

    def wait_for_proposals(self) -> None:
        state = json.loads(self.ask("state"))
        while state["progress"]:
            time.sleep(0.1)
            state = json.loads(self.ask(f"state?known={state['revision']}"))


@contextmanager
def labelling(folder: Path, device: str) -> Iterator[Session]:
    command = [sys.executable, "-c", "from liefit.cli import main; main()", "label", "photos"]
    command += ["--out", "landmarks.tps", "--no-browser", "--device", device]
    environment = os.environ | {"LIEFIT_CACHE": str(folder / "cache")}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            yield Session(process.stdout.readline().decode().split()[-1])
        finally:
            process.kill()
    for path in folder.glob("landmarks*"):
        path.unlink()


def write_photos(folder: Path, images: list[np.ndarray], count: int, size: tuple[int, int]) -> None:
    (folder / "photos").mkdir(parents=True)
    paths = [folder / f"photos/{index:03}.jpg" for index in range(count)]
    grain = np.random.default_rng(0).integers(0, 2 * GRAIN, (*size[::-1], 1), np.uint8)
    for index, path in enumerate(paths):
        if index >= len(images):
            path.hardlink_to(paths[index % len(images)])
            continue
        enlarged = np.asarray(Image.fromarray(images[index]).resize(size)).clip(2 * GRAIN)
        Image.fromarray(enlarged - grain).save(path, quality=92)


def first_picture(folder: Path, size: tuple[int, int], device: str) -> float:
    """Return the seconds from the command to the first picture's arrival."""
    start = time.perf_counter()
    with labelling(folder, device) as session:
        session.ask("")
        session.ask("state")
        shrink = math.ceil(size[0] / OVERVIEW_SIDE)
        session.ask(f"picture/0?left=0&top=0&right={size[0]}&bottom={size[1]}&shrink={shrink}")
        return time.perf_counter() - start


def rounds(
    folder: Path, truth: np.ndarray, repeats: int, device: str
) -> Iterator[tuple[str, float]]:
    """Click one picture, and then correct others; meanwhile, time a change that is saved."""
    with labelling(folder, device) as session:

        def corrected(picture: int) -> None:
            session.set_right(picture, truth[picture], truth.shape[1])
            session.wait_for_proposals()

        session.ask("changes", {"changes": [naming(truth.shape[1])]})
        yield "the first proposals", timed(partial(corrected, 0))[1]
        for _ in range(repeats):
            picture = json.loads(session.ask("state"))["data"]["queue"][0]
            session.set_right(picture, truth[picture], 1)
            time.sleep(1)
            save = partial(session.set_right, picture, truth[picture], 2)
            yield "a save, while proposals are made", timed(save)[1]
            session.wait_for_proposals()
            picture = json.loads(session.ask("state"))["data"]["queue"][-1]
            yield "new proposals after a correction", timed(partial(corrected, picture))[1]
