import os
import shlex
import shutil
import sys

import numpy as np
import pytest
from huggingface_hub import constants as hub
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=15, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Side by side, tests that share a costly fixture go to one worker."""
    for item in items if config.pluginmanager.hasplugin("xdist") else ():
        shared = "finished" in item.fixturenames
        item.add_marker(pytest.mark.xdist_group("finished" if shared else item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    """No test reaches the model hub, or touches the user's caches."""
    hub.HF_HUB_OFFLINE = True  # the library has read its variables already
    hub.HF_HUB_CACHE = str(tmp_path_factory.mktemp("hub"))
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=hub.HF_HUB_CACHE)
    os.environ["LIEFIT_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def weights():
    """A folder with the pretrained network, which `.ci/run` fetches."""
    if not (folder := os.environ.get("LIEFIT_TEST_WEIGHTS")):
        pytest.skip("LIEFIT_TEST_WEIGHTS does not name a folder with the pretrained network")
    return folder


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or pytest.skip("needs Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def blobs():
    """Small images of one soft spot, which varies in place and width."""
    rng = np.random.default_rng(1)
    row, column, width = rng.uniform([3, 3, 1.2], [6, 7, 2], (400, 3)).T[:, :, None, None]
    y, x = np.mgrid[:10, :11]
    return np.exp(-((y - row) ** 2 + (x - column) ** 2) / (2 * width**2))


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `liefit` in this process, in a new folder. Gives its error, or else what it printed."""
    from liefit.cli import main

    monkeypatch.chdir(tmp_path)

    def run(line, fails=False):
        monkeypatch.setattr(sys, "argv", ["liefit", *shlex.split(line)])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = "".join(capsys.readouterr()) + str(stopped.value.code or "")
        assert bool(stopped.value.code) == fails, printed
        return printed

    return run
