"""The workflow outside a checkout: installed, on Slurm, and in conda environments."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import liefit
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
MODEL = "results/mnist/digits/model.npz"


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
        assert "rule learn" in run(*command, "-n", "--cores", "2", "--config", "images=ring.csv")
    else:
        assert "The data supports 1 of the 1" in run(*command, "learn", "ring.csv")
        assert "jobs would run" in run(*command, "figures", "figure2", "-n")
        assert liefit.load(tmp_path / "results/custom/ring/model.npz").item_shape_ == (2,)


def on_slurm(workplace, profile, *arguments, fails=False):
    """LIEFIT_TEST_SLURM holds the flags that the cluster needs, such as its partition."""
    flags = [
        *shlex.split(opted("LIEFIT_TEST_SLURM")),
        "--profile",
        ROOT / f"workflow/profiles/{profile}",
    ]
    output = workplace.run(
        *arguments, *flags, "--config", "stand_ins=allow", "device=auto", cores=(), fails=fails
    )
    assert "SLURM jobid" in output
    assert "-1of4.npz" in output  # the profile's shards outlive --config
    return output


def test_on_slurm(new_workplace):
    workplace = new_workplace()
    on_slurm(workplace, "slurm", "all")
    assert liefit.load(workplace.folder / MODEL).certificate_.converged


def test_a_slurm_job_that_holds_a_gpu_uses_it_or_fails(new_workplace):
    """Set LIEFIT_GPU=1 where the cluster's GPUs are real."""
    workplace = new_workplace()
    real = bool(os.environ.get("LIEFIT_GPU"))
    own = ("--retries", "0", "--set-resources", "neighbors:runtime=7")
    output = on_slurm(workplace, "slurm-gpu", MODEL, *own, fails=not real)
    assert re.search(r"resources: (?=.*gpu=1)(?=.*runtime=7)", output)
    if real:
        assert liefit.load(workplace.folder / MODEL).certificate_.converged
    else:
        logs = workplace.folder.glob("results/logs/neighbors/*.log")
        assert any("needs CuPy and a working GPU" in log.read_text() for log in logs)


def test_in_conda_environments(new_workplace):
    opted("LIEFIT_TEST_CONDA")
    workplace = new_workplace()
    assert "Activating conda environment" in workplace.run("--sdm", "conda")
    assert (workplace.folder / "results/figures/figure7.png").exists()
