import io
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import pytest
from liefit.cli import main

ROOT = Path(__file__).parents[2]
GATHERING_RULES = {"all", "digits", "figure2"}


class Workplace:
    """A folder in which to run the project. They all share its compiled code."""

    def __init__(self, folder, project=ROOT):
        self.folder = folder
        self.project = project
        paths = os.pathsep.join(str(project / name) for name in ("lib", "workflow"))
        self.variables = {"PYTHONPATH": paths, "LIEFIT_DATA": ""}
        shutil.copy(ROOT / "tests/quick.yaml", folder)

    def run(self, *arguments, fails=False, cores=("--cores", "8")):
        command = [sys.executable, "-m", "snakemake", "--snakefile", self.project / "Snakefile"]
        # At these sizes a second BLAS thread only spins, on the core of another job or test.
        command += ["--max-threads", "1"]
        command += ["--configfile", "quick.yaml", *cores, "--nocolor", *arguments]
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | self.variables,
            text=True,
            capture_output=True,
        )
        output = done.stdout + done.stderr
        assert bool(done.returncode) == fails, output[-5000:]
        return output

    def liefit(self, *arguments, fails=False, cwd="."):
        """Run the command in this process, which saves its imports."""
        with (
            chdir(self.folder / cwd),
            mock.patch.dict(os.environ, self.variables),
            mock.patch.object(sys, "argv", ["liefit", *map(str, arguments)]),
            redirect_stdout(io.StringIO()) as printed,
            redirect_stderr(printed),
            pytest.raises(SystemExit) as stopped,
        ):
            main()
        output = printed.getvalue() + str(stopped.value.code or "")
        assert bool(stopped.value.code) == fails, output[-5000:]
        assert len(output.splitlines()) <= 40
        assert "Traceback" not in output
        return output

    def pending(self, *arguments):
        """Return the rules that would run, less the targets that only gather files."""
        rules = re.findall(r"^(?:local)?rule (\w+):", self.run("-n", *arguments), re.MULTILINE)
        return sorted(rule for rule in rules if rule not in GATHERING_RULES)


@pytest.fixture(scope="session")
def new_workplace(tmp_path_factory):
    return lambda project=ROOT: Workplace(tmp_path_factory.mktemp("workplace"), project)


@pytest.fixture(scope="session")
def finished(new_workplace):
    """The whole workflow, run once on stand-ins."""
    workplace = new_workplace()
    workplace.output = workplace.run()
    return workplace
