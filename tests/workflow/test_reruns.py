"""What each kind of change runs again. It is asked from a folder other than the one that ran."""

import re
import shutil
from pathlib import Path

import pytest
from liefit_workflow.data.sources import KANNADA

ROOT = Path(__file__).parents[2]
UPSTREAM = {"source", "decode", "prepare", "project", "neighbors"}
FITTING = {*UPSTREAM, "fit", "disentangle"}


@pytest.fixture
def elsewhere(finished, new_workplace, tmp_path):
    """A new working folder, with a copy of the project to edit, on the finished results."""
    for name in ("lib", "workflow", "profiles", "envs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, tmp_path)
    workplace = new_workplace(tmp_path)
    with (workplace.folder / "quick.yaml").open("a") as file:
        print(f"results_dir: {finished.folder / 'results'}", file=file)
    return workplace


def edit(workplace, name):
    with (workplace.project / name).open("a") as file:
        file.write("\n# An edit.\n")


def test_nothing_runs_again_for_the_aligners_code_or_a_comment_on_a_rule(elsewhere):
    for name in ("lib/liefit/align/__init__.py", "workflow/rules/fit.smk", "config.yaml"):
        edit(elsewhere, name)
    assert elsewhere.pending() == []


def test_a_figures_setting_redraws_that_figure_alone(elsewhere):
    assert elsewhere.pending("--config", "figures={figure2: {strength: 2}}") == ["traversals"]


def test_a_result_of_other_settings_is_not_taken_as_current(finished, elsewhere):
    """Snakemake's notes in the first folder still describe the figure as it was first drawn."""
    change = ("--configfile", "quick.yaml", "--set", "figures.figure3.kind=embedding")
    said = elsewhere.liefit("figures", "figure3", *change)
    assert "Ran 1 job " in said
    assert "Made from STAND-IN data" in said
    assert "rule embedding_figure:" in (finished.folder / "results/logs/run.log").read_text()
    log = finished.run("--verbose", cores=("--cores", "1"))
    assert re.findall(r"(?m)^localrule (\w+):", log) == ["embedding_figure", "all"]
    assert 1 < log.count("Ready jobs:") <= 1 + log.count("Finished jobid")  # it never polls
    assert finished.pending() == []


def test_a_result_with_no_record_is_made_again(finished, elsewhere):
    record = finished.folder / "results/.records/figures/figure2.json"
    kept = record.rename(elsewhere.folder / "record.json")
    pending = elsewhere.pending()
    kept.rename(record)
    assert pending == ["traversals"]


def test_a_fits_setting_reruns_that_fit_and_what_shows_it(elsewhere):
    """So does a new value in a sweep."""
    change = "fits={faces: {penalty: 5e-1}, digits_dense: {penalty: [0.7, 0.9, 0.8]}}"
    pending = elsewhere.pending("--config", change)
    assert pending.count("fit") == 2
    assert {"sweep", "traversals", "scores"} <= set(pending)
    assert not UPSTREAM & set(pending)


def test_editing_the_solver_reruns_the_fits(elsewhere):
    edit(elsewhere, "lib/liefit/learn/solvers/lbfgs.py")
    assert {"fit", "traversals", "recover"} <= set(elsewhere.pending())


def test_editing_a_baseline_reruns_the_studies_and_no_fit(elsewhere):
    edit(elsewhere, "workflow/liefit_workflow/baselines/gradient.py")
    pending = set(elsewhere.pending())
    assert {"recover", "figure1", "ingredients", "ingredients_figure"} <= pending
    assert not FITTING & pending


def test_editing_a_script_reruns_its_own_jobs(elsewhere):
    edit(elsewhere, "workflow/scripts/scores.py")
    assert elsewhere.pending() == ["scores"]


def test_a_stand_in_gives_way_to_the_real_files(elsewhere):
    for path in KANNADA.paths(elsewhere.folder / "data"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    pending = elsewhere.pending()
    assert pending.count("source") == 1
    assert "traversals" in pending


def test_forbidding_stand_ins_takes_them_back(elsewhere):
    assert "source" in elsewhere.pending("--config", "stand_ins=never")
