"""The whole workflow on stand-ins."""

from pathlib import Path

import liefit
import numpy as np
import pandas as pd
import pytest
import yaml
from joblib import cpu_count
from liefit.io.prepared import Prepared
from PIL import Image
from sklearn.base import clone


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


def test_the_machines_cores_and_the_users_rate_limit_hold(finished):
    """`register_resource` is a call to Snakemake that its manual does not describe."""
    flags = ("--verbose", "--forcerun", "scores", "--max-jobs-per-timespan", "70/3s")
    log = finished.run(*flags, cores=("--cores", "999"))
    assert f"Provided cores: {cpu_count()}" in log
    assert "Submitting maximum 70 job(s) over 3.0 second(s)" in log


def test_every_released_target_is_still_one(finished):
    released = yaml.safe_load((Path(__file__).parents[1] / "format2/interface.yaml").read_bytes())
    listed = finished.run(
        "--configfile", finished.project / "config.yaml", "--list-target-rules"
    ).split()
    assert set(released["targets"]) <= set(listed)


def test_a_typo_is_refused_before_any_job(finished):
    output = finished.run("--config", "fits={digits: {penalti: 0.5}}", fails=True)
    assert "fits.digits: unknown setting 'penalti'; did you mean 'penalty'?" in output
    assert "Traceback" not in output


def test_the_timing_and_tuning_targets_run(finished):
    finished.run(
        "benchmark", "scaling", "tuning", "augmentation", "regimes", "alignment", "labelling"
    )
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
        ("alignment", "n_annotated", 2),
        ("annotation_speed", "work", 3),
        ("labelling", "order", 2),
        ("labelling_speed", "work", 4),
    ):
        assert (
            pd.read_csv(finished.folder / f"results/tables/{name}.csv")[column].nunique() == count
        )
    assert set(tuning.groupby("method").value.nunique()) >= {5}
