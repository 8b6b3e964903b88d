"""Small explorers, and a browser to open them in."""

import shutil
from base64 import b64decode
from io import BytesIO

import liefit
import numpy as np
import pandas as pd
import pytest
from liefit.io.prepared import Prepared
from liefit.learn.report.effects import effects
from liefit.learn.report.explorer import explorer
from liefit.learn.warp.learner import WarpLearner
from liefit_workflow.studies.measures import measured
from PIL import Image
from scipy.ndimage import gaussian_filter, shift

ODD = "=1 </script><img src=x onerror=alert(1)> {{ 7 }} '#&.png"
FOLDERED = ("tshirt/03441.png", "coat/7.png", "dress/7.png")
COUNT = 160


def photos():
    rng = np.random.default_rng(0)
    texture = gaussian_filter(rng.normal(size=(44, 40, 3)), (1.5, 1.5, 0))
    texture = 0.5 + 0.14 * texture / texture.std()
    return np.array(
        [
            shift(texture, (*rng.normal(size=2), 0), order=1)[6:38, 6:34]
            * rng.uniform(0.6, 1.1)
            * rng.uniform(0.9, 1.1, 3)
            for _ in range(COUNT)
        ]
    ).clip(0, 1)


def cases(blobs):
    turns = np.linspace(0, 6, COUNT) ** 1.01
    ring = np.c_[np.cos(turns), np.sin(turns), np.cos(2 * turns)]
    spots = blobs[:COUNT]
    quick = {"tol": 0.05}
    kinds = {"motion": 2, "light": 1, "thickness": 1, "blur": 1, "colour": 1}
    return {
        "photos": (liefit.WarpLearner(kinds=kinds, crop=(0.2, 0.2, 0.8, 0.9), **quick), photos()),
        "strokes": (liefit.WarpLearner(kinds={"motion": 2, "thickness": 1}, **quick), spots),
        "twenty": (liefit.WarpLearner(20, **quick), spots),
        "local": (liefit.TransformationLearner(3, **quick), np.stack([spots, spots**2], axis=3)),
        "dense": (liefit.TransformationLearner(2, "dense", n_components=8, **quick), spots),
        "vectors": (liefit.TransformationLearner(1, "kernel", "midpoint", **quick), ring),
    }


@pytest.fixture(scope="session")
def made(blobs, tmp_path_factory):
    pages = {}

    def make(name):
        if name not in pages:
            model, items = cases(blobs)[name]
            items = (np.round(255 * items) / 255).astype(np.float32)
            model.fit(items)
            names = np.array([ODD, *(f"item {i}.png" for i in range(1, COUNT - 3)), *FOLDERED])
            dataset = Prepared(
                items, names, np.full(COUNT, ""), np.arange(COUNT), 140, ODD, False, "generic", {}
            )
            warp = isinstance(model, WarpLearner)
            count = len(model.shares_)
            page = explorer(
                model,
                dataset,
                np.arange(140).reshape(-1, 2),
                None if warp else effects(model, items[:20], lambda x: measured(x, "generic")),
                model.transform(items),
                "WARNING: the result may mean nothing." if name == "vectors" else "Fine.",
                stability=pd.DataFrame(
                    {"transformation": range(count), "match": 0.5, "stable": np.arange(count) != 1}
                ),
                metadata=pd.DataFrame(
                    {"kind": [f"<b>{i % 14}" for i in range(COUNT)], "dose": np.arange(COUNT) / 7}
                ),
                colour_by="kind",
                paths=("my model.npz", "café's"),
            )
            path = tmp_path_factory.mktemp("page") / "explorer.html"
            path.write_text(page, "utf-8")
            pages[name] = (model, dataset, path)
        return pages[name]

    return make


class Tab:
    """A page of Playwright's, which also knows the explorer's pictures and sliders."""

    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def settled(self):
        self.wait_for_selector('#viewer[aria-busy="false"]')
        return self

    def picture(self, name="moved"):
        address = self.settled().evaluate(f"document.getElementById('{name}').toDataURL()")
        image = Image.open(BytesIO(b64decode(address.split(",")[1])))
        return np.asarray(image.convert("RGB"), float)

    def slide(self, strengths):
        for k, strength in enumerate(strengths):
            self.fill(f"#transformation-{k} input", f"{strength:g}")

    def open_photo(self, path):
        self.set_input_files("#photo", path)
        self.wait_for_function("name => state.photo?.file.name === name", arg=path.name)
        return self.settled()


@pytest.fixture(scope="module")
def window():
    """Tests share one window, since each new one costs two seconds."""
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        chromium = shutil.which("chromium") or pytest.skip("needs Chromium")
        context = driver.chromium.launch(executable_path=chromium).new_context(
            offline=True, has_touch=True, permissions=["clipboard-read", "clipboard-write"]
        )
        context.new_page()
        yield context


@pytest.fixture
def visit(window):
    events = []

    def open_page(path, address="", viewport=None):
        page = window.new_page()
        if viewport:
            page.set_viewport_size(viewport)
        for event in ("pageerror", "dialog", "requestfailed"):
            page.on(event, lambda event: events.append(event))
        page.goto(path.as_uri() + address)
        return Tab(page).settled()

    yield open_page
    for page in window.pages[1:]:
        page.close()
    assert not events
