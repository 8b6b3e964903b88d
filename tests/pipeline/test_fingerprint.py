import shutil
from pathlib import Path

import pytest
from liefit.pipeline import fingerprint

ROOT = Path(__file__).parents[2]
SCRIPTS = ("prepare", "project", "coordinates", "neighbors", "fit", "disentangle")


def hashes():
    for cached in ("fingerprint", "_resolve", "_definitions", "_modules"):
        getattr(fingerprint, cached).cache_clear()
    stages = {
        "fit": ["liefit.fitting.stages.solve"],
        "disentangle": ["liefit.fitting.stages.choose_axes"],
    }
    return {
        s: fingerprint.fingerprint(ROOT / f"workflow/scripts/{s}.py", *stages.get(s, ()))
        for s in SCRIPTS
    }


@pytest.mark.parametrize(
    ("file", "old", "new", "affected"),
    [
        ("pairs/neighbors.py", "STRETCH = 64", "STRETCH = 32", "neighbors fit disentangle"),
        (
            "pairs/pca.py",
            "POWER_ROUNDS = 3",
            "POWER_ROUNDS = 4",
            "project neighbors fit disentangle",
        ),
        ("fitting/settings.py", "= 500", "= 501", "fit disentangle"),
        ("fitting/axes.py", "SIGN_SAMPLE = 500", "SIGN_SAMPLE = 9", "disentangle"),
        ("families/passes/kernels.cu", "step++", "++step", "fit disentangle"),
        ("warp/span.py", "REFITS = 2", "REFITS = 3", ""),
        ("evaluate/speed.py", "start = clock()", "start = 0", ""),
        ("backend/streaming.py", "2**26", "2**25", " ".join(SCRIPTS)),
    ],
)
def test_an_edit_changes_the_stages_that_reach_it(file, old, new, affected, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "lib", tmp_path / "lib", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprint, "LIBRARY", tmp_path / "lib")
    before = hashes()
    path = tmp_path / "lib/liefit" / file
    path.write_text(path.read_text().replace(old, new))
    assert [name for name, code in hashes().items() if code != before[name]] == affected.split()
