from pathlib import Path

import pytest
import yaml
from liefit_workflow.config import Config
from snakemake.profiles import ProfileConfigFileParser
from snakemake.utils import update_config

ROOT = Path(__file__).parents[2]


def parse(text):
    config = yaml.safe_load((ROOT / "config.yaml").read_text())
    update_config(config, yaml.safe_load(text))
    return Config.read(config)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("sead: 1", "'sead'; did you mean 'seed'"),
        ("fits: {digits: {penalty: -1}}", "fits.digits.penalty"),
        ("fits: {digits: {n_transformations: 0}}", "fits.digits.n_transformations"),
        ("fits: {digits: {n_components: 9999}}", "fits.digits.n_components"),
        ("fits: {digits: {dataset: mnsit}}", "fits.digits.dataset"),
        ("figures: {figure2: {fit: other}}", "figures.figure2.fit"),
        ("figures: {figure2: {strength: 0}}", "figures.figure2.strength"),
        ("datasets: {mnist: {source: mnsit}}", "datasets.mnist.source"),
    ],
)
def test_an_impossible_setting_is_refused_by_name(text, named):
    with pytest.raises(ValueError, match=named):
        parse(text)


def test_values_given_as_text_are_converted():
    fit = parse("fits: {digits: {penalty: 1e-1, n_neighbors: '2', disentangle: 'null'}}").fits[
        "digits"
    ]
    assert (fit.penalty, fit.n_neighbors, fit.disentangle) == (0.1, 2, None)


def test_taking_a_dataset_out_takes_out_only_what_needs_it():
    config = parse("datasets: {celeba: null, kannada: null}")
    assert set(config.left_out) == {
        "figure5",
        "faces_all",
        "faces_local",
        "recovery",
        "warp_faces",
        "warp_smile",
    }
    assert config.figures["figure2"].also is None


def test_the_papers_config_is_valid():
    config = parse((ROOT / "workflow/paper.yaml").read_text())
    assert {fit.solver for fit in config.fits.values()} == {"adagrad"}
    assert {f"figure{i}" for i in range(2, 8)} <= set(config.figures)


def test_the_gpu_profile_is_the_plain_one_with_gpus():
    profiles = []
    for name in ("slurm", "slurm-gpu"):
        with open(ROOT / f"workflow/profiles/{name}/config.yaml") as file:
            profiles.append(ProfileConfigFileParser().parse(file))
    plain, with_gpus = profiles
    added = set(with_gpus.pop("set-resources")) ^ set(plain.pop("set-resources"))
    assert with_gpus == plain
    assert {"fit:gpu=1", "neighbors:gpu=1", "race:gpu=1"} <= added
    assert all(entry.endswith(":gpu=1") for entry in added)


def test_a_variant_copies_what_it_changes_and_what_needs_that():
    config = parse("variants: {low: {fits: {digits: {penalty: 0.5}}}}")
    assert (config.fits["digits"].penalty, config.fits["digits-low"].penalty) == ("auto", 0.5)
    assert config.fits["digits-low"].dataset == "mnist"
    assert config.variants == {"low": ["figure2-low", "figure4-low", "figure7-low"]}


def test_a_sweep_varies_a_datasets_key():
    config = parse("datasets: {celeba_whole: {n_samples: [100, 200]}}")
    fits = [config.fits[name] for name in config.sweeps["warp_faces"]]
    assert [config.datasets[fit.dataset].n_samples for fit in fits] == [100, 200]


def test_a_crop_goes_to_a_warp_fit_or_else_to_the_reading(tmp_path):
    given = f"{{images: {tmp_path}, crop: [0, 0, 0.5, 1], estimator: %s}}"
    warp, linear = (parse(given % name) for name in ("auto", "transformation"))
    assert warp.fit_arguments()["crop"] == linear.reading()["crop"] == (0, 0, 0.5, 1)
    assert warp.reading()["crop"] is None
