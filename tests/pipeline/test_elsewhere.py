"""The workflow outside a checkout: installed, on Slurm, and in conda environments."""

import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import liefit
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


def opted(name):
    return os.environ.get(name) or pytest.skip(f"set {name} to run it")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_runs_in_any_folder(source, tmp_path, rng):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert not done.returncode, done.stderr[-3000:]
        return done.stdout

    offline = ("--no-deps", "--no-build-isolation", "--no-index", "--quiet")
    if source == "git":
        if not (ROOT / ".git").exists():
            pytest.skip("needs a git checkout")
        package = f"git+{ROOT.as_uri()}"
    else:
        run(sys.executable, "-m", "pip", "wheel", *offline, ROOT)
        package = next(tmp_path.glob("*.whl"))
    # A new environment, which borrows the dependencies and nothing of this checkout.
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    packages = next((tmp_path / "env").glob("lib/*/site-packages"))
    run(sys.executable, "-m", "pip", "install", *offline, "--target", packages, package)
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    command = (tmp_path / "env/bin/python", packages / "bin/liefit")

    assert str(packages / "liefit_workflow") in run(*command, "--help")
    turns = rng.uniform(0, 6, 300)
    np.savetxt(tmp_path / "ring.csv", np.c_[np.cos(turns), np.sin(turns)], delimiter=",")
    if source == "git":
        assert "explorer" in run(*command, "-n", "--cores", "2", "--config", "images=ring.csv")
    else:
        assert "The data supports 1 of the 1" in run(*command, "learn", "ring.csv")
        assert liefit.load(tmp_path / "results/custom/ring/model.npz").item_shape_ == (2,)


@pytest.mark.parametrize("profile", ["slurm", "slurm-gpu"])
def test_on_slurm(new_checkout, profile):
    """LIEFIT_TEST_SLURM holds the flags that the cluster needs, such as its partition."""
    flags = shlex.split(opted("LIEFIT_TEST_SLURM"))
    checkout = new_checkout()
    targets = ["all" if profile == "slurm" else "results/mnist/digits/model.npz"]
    settings = ("--config", "stand_ins=allow")
    output = checkout.run(
        *targets, "--profile", f"workflow/profiles/{profile}", *flags, *settings, cores=()
    )
    assert "SLURM jobid" in output
    assert liefit.load(checkout.folder / "results/mnist/digits/model.npz").certificate_.converged


def test_in_conda_environments(new_checkout):
    opted("LIEFIT_TEST_CONDA")
    checkout = new_checkout()
    assert "Activating conda environment" in checkout.run("--sdm", "conda")
    assert (checkout.folder / "results/figures/figure7.png").exists()
