"""The whole workflow on stand-ins, and what each kind of change runs again."""

import shutil
from pathlib import Path

import liefit
import numpy as np
import pandas as pd
import pytest
import yaml
from joblib import cpu_count
from liefit.io.prepared import Prepared
from liefit_workflow.data.sources import KANNADA
from PIL import Image
from sklearn.base import clone

UPSTREAM = {"source", "decode", "prepare", "project", "neighbors"}


def test_figures_and_tables_name_their_stand_ins(finished):
    assert "WARNING: using a STAND-IN for MNIST" in finished.output
    assert (finished.folder / "results/figures/figure2.pdf").stat().st_size > 10_000
    for path in (finished.folder / "results/tables").glob("*.csv"):
        assert pd.read_csv(path)["data"].notna().all()
    assert (
        pd.read_csv(finished.folder / "results/tables/figure2.csv")["data"]
        .str.contains("STAND-IN")
        .all()
    )


@pytest.mark.parametrize(
    "fit",
    [
        "mnist/digits",
        "mnist/digits_dense-penalty-0.7",
        "mnist/digits_paper",
        "mnist10k/warp_digits",
    ],
)
def test_the_estimator_gives_the_workflows_model(finished, fit):
    model = liefit.load(finished.folder / f"results/{fit}/model.npz")
    dataset = Prepared.read(finished.folder / f"results/{fit.partition('/')[0]}/cache/dataset.npz")
    again = clone(model).fit(dataset.floats(slice(dataset.n_train)))
    x = dataset.held_out(20)
    np.testing.assert_allclose(again.tangents(x), model.tangents(x), atol=2e-3)


def test_all_seven_figures_are_drawn_and_reported(finished):
    assert "Made from STAND-IN data: " in finished.output
    finished.run("--report", "report.html")
    page = (finished.folder / "report.html").read_text()
    for name in (*(f"figure{i}" for i in range(1, 8)), "sweep_digits_dense", "sparse_atoms"):
        assert f"{name}.png" in page
        assert f"{name}.csv" in page
        picture = np.asarray(Image.open(finished.folder / f"results/figures/{name}.png"))
        assert min(picture.shape[:2]) > 300
        assert np.mean(picture[..., :3] < 200) > 0.01, f"{name} is blank"
        table = pd.read_csv(finished.folder / f"results/tables/{name}.csv")
        assert np.isfinite(table.select_dtypes(float)).any(axis=None)


def test_a_new_value_of_a_sweep_is_the_only_one_fitted(finished):
    pending = finished.pending("--config", "fits={digits_dense: {penalty: [0.7, 0.9, 0.8]}}")
    assert pending.count("fit") == 1
    assert "sweep" in pending


def test_repeating_the_command_reruns_nothing(finished):
    assert finished.pending() == []


def test_the_scheduler_wakes_only_when_a_local_job_ends(finished):
    log = finished.run("--verbose", "--forcerun", "embedding_figure", cores=("--cores", "1"))
    assert 2 < log.count("Ready jobs:") <= 1 + log.count("Finished jobid")


def test_no_more_threads_run_than_the_machine_has(finished):
    """`register_resource` is the one call to Snakemake that its manual does not describe."""
    assert f"Provided cores: {cpu_count()}" in finished.run(
        "-R", "scores", cores=("--cores", "999")
    )


def test_every_released_target_is_still_one(finished):
    released = yaml.safe_load((Path(__file__).parents[1] / "format2/interface.yaml").read_bytes())
    listed = finished.run("--configfile", "config.yaml", "--list-target-rules").split()
    assert set(released["targets"]) <= set(listed)


def test_a_rate_limit_that_the_user_gives_is_kept(finished):
    log = finished.run("--verbose", "--forcerun", "scores", "--max-jobs-per-timespan", "70/3s")
    assert "Submitting maximum 70 job(s) over 3.0 second(s)" in log


def test_a_figures_setting_reruns_that_figure_alone(finished):
    assert finished.pending("--config", "figures={figure2: {strength: 2}}") == ["traversals"]


def test_the_penalty_reruns_the_fit_and_nothing_before_it(finished):
    pending = finished.pending("--config", "fits={faces: {penalty: 5e-1}}")
    assert pending.count("fit") == 1
    assert not UPSTREAM & set(pending)


def test_editing_the_solver_reruns_the_fit(finished, edit):
    edit("lib/liefit/learn/solvers/lbfgs.py", "MEMORY = 8", "MEMORY = 9")
    pending = set(finished.pending())
    assert "fit" in pending
    assert not UPSTREAM & pending


def test_editing_a_baseline_reruns_its_studies_alone(finished, edit):
    edit("workflow/liefit_workflow/baselines/gradient.py", "RESTARTS = 3", "RESTARTS = 2")
    assert set(finished.pending()) == {"recover", "figure1", "ingredients", "ingredients_figure"}


def test_editing_comments_reruns_nothing(finished, edit):
    edit("lib/liefit/learn/solvers/lbfgs.py", '"""L-BFGS', '# A comment.\n"""Our L-BFGS')
    edit("workflow/scripts/fit.py", "job = ", "# A comment.\njob = ")
    edit("workflow/rules/fit.smk", "rule fit:", "# A comment.\nrule fit:")
    edit("config.yaml", "seed:", "# A comment.\nseed:")
    assert finished.pending() == []


def test_a_stand_in_gives_way_to_the_real_files(finished):
    for path in KANNADA.paths(finished.folder / "data"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    pending = finished.pending()
    shutil.rmtree(finished.folder / "data")
    assert pending.count("source") == 1
    assert "traversals" in pending


def test_forbidding_stand_ins_takes_them_back(finished):
    assert "source" in finished.pending("--config", "stand_ins=never")


def test_a_typo_is_refused_before_any_job(finished):
    output = finished.run("--config", "fits={digits: {penalti: 0.5}}", fails=True)
    assert "fits.digits: unknown setting 'penalti'; did you mean 'penalty'?" in output
    assert "Traceback" not in output


def test_the_timing_and_tuning_targets_run(finished):
    finished.run("benchmark", "scaling", "tuning", "augmentation", "regimes", "alignment")
    speed, race, scaling, tuning = (
        pd.read_csv(finished.folder / f"results/tables/{name}.csv")
        for name in ("speed", "race", "scaling", "tuning")
    )
    np.testing.assert_allclose(speed.units, speed.seconds / speed.unit, rtol=1e-4)
    assert race.method[0] == "adagrad"
    assert race.score.between(0, 1).all()
    assert {"neighbours", "solver", "disentangling", "dense solver"} <= set(scaling.stage)
    for name, column, count in (
        ("augmentation", "variations", 5),
        ("recovery_regimes", "varied", 4),
        ("editing_speed", "work", 4),
        ("warp_speed", "n_train", 2),
        ("alignment", "case", 5),
    ):
        assert (
            pd.read_csv(finished.folder / f"results/tables/{name}.csv")[column].nunique() == count
        )
    assert set(tuning.groupby("method").value.nunique()) >= {5}
