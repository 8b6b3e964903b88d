import shutil
from pathlib import Path

import pytest
from liefit_workflow import fingerprint

ROOT = Path(__file__).parents[2]
STAGES = {
    "project": "project",
    "neighbors": "connect",
    "fit": "solve",
    "disentangle": "choose_axes",
}
SCRIPTS = ("prepare", *STAGES, "recover")
FITTING = "fit disentangle recover"


def hashes():
    for cached in ("fingerprint", "_resolve", "_definitions", "_modules"):
        getattr(fingerprint, cached).cache_clear()
    return {
        script: fingerprint.fingerprint(
            ROOT / f"workflow/scripts/{script}.py",
            f"liefit.learn.linear.stages.{STAGES.get(script)}",
        )
        for script in SCRIPTS
    }


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    with pytest.MonkeyPatch.context() as patch:
        for name, variable in {"lib": "LIBRARY", "workflow": "WORKFLOW"}.items():
            shutil.copytree(ROOT / name, folder / name)
            patch.setattr(fingerprint, variable, folder / name)
        yield folder, hashes()


@pytest.mark.parametrize(
    ("file", "old", "new", "affected"),
    [
        ("pairs/approximate.py", "PROBES = ", "PROBES = 1 + ", f"neighbors {FITTING}"),
        ("pairs/pca.py", "POWER_ROUNDS = 3", "POWER_ROUNDS = 4", f"project neighbors {FITTING}"),
        ("solvers/lbfgs.py", "MEMORY = 8", "MEMORY = 9", FITTING),
        ("fitting/axes.py", "SIGN_SAMPLE = 500", "SIGN_SAMPLE = 9", "disentangle recover"),
        ("families/passes/kernels.cu", "step++", "++step", f"project neighbors {FITTING}"),
        ("backend/streaming.py", "2**26", "2**25", " ".join(SCRIPTS)),
        ("baselines/gradient.py", "RESTARTS = 3", "RESTARTS = 4", "recover"),
        ("data/sources.toml", '"MNIST"', '"Digits"', "prepare"),
        ("studies/speed.py", "start = clock()", "start = 0", ""),
    ],
)
def test_an_edit_changes_the_stages_that_reach_it(file, old, new, affected, copy):
    folder, before = copy
    (path,) = folder.glob(f"*/liefit*/{file}")
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
    after = hashes()
    path.write_text(text)
    assert [name for name in SCRIPTS if after[name] != before[name]] == affected.split()
