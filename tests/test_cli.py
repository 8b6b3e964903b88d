"""The command's own options, and what it does with a first argument that is no verb."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from liefit.cli import verbs
from liefit_workflow.command import is_for_snakemake
from PIL import Image

FORMAT_3 = Path(__file__).with_name("format3")


def test_the_version_is_liefits(command):
    assert command("--version") == f"liefit {version('liefit')}\n"


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("lern photos --cores 2", "did you mean 'learn'?"),
        ("normalise m.npz photos --out new", "did you mean 'normalize'?"),
        ("figure", "did you mean 'figures'?"),
        ("xyz", "the verbs are align, annotate"),
    ],
)
def test_a_mistyped_verb_gets_a_hint(command, line, hint):
    assert hint in command(line, fails=True)


@pytest.mark.parametrize(
    "line",
    [
        "--cores 8",
        "figure2 --cores 2",
        "alignment -n",
        "usefulness -n",
        "results/tables/scores.csv -n",
        "mine --configfile mine.yaml",
    ],
)
def test_flags_and_targets_go_to_snakemake(line):
    assert is_for_snakemake(line.split())


@pytest.mark.parametrize("line", ["", "--help", "--cores 8 -h"])
def test_the_help_lists_the_verbs_and_the_workflows_files(command, line):
    printed = command(line)
    assert all(word in printed for word in (*verbs.list_commands(), "config.yaml"))


@pytest.mark.parametrize("verb", verbs.list_commands())
def test_each_help_has_an_example(verb):
    assert f"  liefit {verb} " in verbs.get_command(None, verb).help


def test_annotating_loads_no_learner_and_no_workflow(tmp_path):
    code = """
import atexit, sys
from liefit.cli import main
atexit.register(lambda: print(*sys.modules))
main()
"""
    (tmp_path / "one.csv").write_text("name,X1,Y1\n0.png,10,12\n")
    (tmp_path / "photos").mkdir()
    for index, image in enumerate(np.load(FORMAT_3 / "expected.npz")["x"][:2]):
        Image.fromarray(image).save(tmp_path / f"photos/{index}.png")
    arguments = [FORMAT_3 / "aligner.npz", "photos", "--points", "one.csv", "--out", "all.csv"]
    command = [sys.executable, "-c", code, "annotate", *arguments]
    loaded = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    assert (tmp_path / "all.csv").exists()
    assert "liefit.align" in loaded
    unwanted = ("liefit.learn", "liefit.sparse", "liefit_workflow")
    assert [name for name in loaded if name.startswith(unwanted)] == []
