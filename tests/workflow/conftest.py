import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


class Checkout:
    """A copy of the project that a test may edit and run."""

    def __init__(self, folder):
        self.folder = folder
        paths = os.pathsep.join(str(folder / name) for name in ("lib", "workflow"))
        self.variables = {"PYTHONPATH": paths, "LIEFIT_DATA": ""}
        for name in ("lib", "workflow", "profiles", "envs"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("Snakefile", "config.yaml", "tests/quick.yaml"):
            shutil.copy(ROOT / name, folder)

    def run(self, *arguments, fails=False, cores=("--cores", "8")):
        environment = os.environ | self.variables
        command = [
            sys.executable,
            "-m",
            "snakemake",
            "--configfile",
            "quick.yaml",
            *cores,
            "--nocolor",
        ]
        done = subprocess.run(
            [*command, *arguments], cwd=self.folder, env=environment, text=True, capture_output=True
        )
        output = done.stdout + done.stderr
        assert bool(done.returncode) == fails, output[-5000:]
        return output

    def liefit(self, *arguments, fails=False, cwd="."):
        environment = os.environ | self.variables
        done = subprocess.run(
            [sys.executable, "-c", "from liefit.cli import main; main()", *map(str, arguments)],
            cwd=self.folder / cwd,
            env=environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert bool(done.returncode) == fails, done.stdout[-5000:]
        assert len(done.stdout.splitlines()) <= 40
        assert "Traceback" not in done.stdout
        return done.stdout

    def pending(self, *arguments):
        """The rules that would run, less the targets that only gather files."""
        rules = re.findall(r"^(?:local)?rule (\w+):", self.run("-n", *arguments), re.MULTILINE)
        return sorted(rule for rule in rules if rule not in {"all", "digits", "figure2"})


@pytest.fixture(scope="session")
def new_checkout(tmp_path_factory):
    return lambda: Checkout(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="session")
def finished(new_checkout):
    checkout = new_checkout()
    checkout.output = checkout.run()
    return checkout


@pytest.fixture
def edit(finished):
    """Replace text in the checkout for the length of one test."""
    originals = {}

    def replace(name, old, new):
        path = finished.folder / name
        text = path.read_text()
        assert old in text
        originals.setdefault(path, text)
        path.write_text(text.replace(old, new))

    yield replace
    for path, text in originals.items():
        path.write_text(text)
