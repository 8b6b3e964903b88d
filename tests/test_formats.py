"""Files of formats 1 to 3, which every release must open. Never write these again."""

import inspect
from operator import attrgetter
from pathlib import Path

import liefit
import numpy as np
import pytest
import yaml
from liefit.cli import verbs
from skimage.data import astronaut, brick, grass, gravel

FILES = Path(__file__).with_name("format1")
SECOND = FILES.with_name("format2")
THIRD = FILES.with_name("format3")
EXPECTED = np.load(FILES / "expected.npz")
INTERFACE = yaml.safe_load((SECOND / "interface.yaml").read_bytes())


@pytest.mark.parametrize("family", ["local", "dense", "sampled", "kernel"])
def test_a_stored_model_gives_its_stored_output(family):
    model = liefit.load(FILES / f"{family}.npz")
    x = EXPECTED["x"]
    np.testing.assert_allclose(model.apply(x, 1, 2), EXPECTED[f"{family}.moved"], atol=1e-5)
    np.testing.assert_allclose(model.transform(x), EXPECTED[f"{family}.placed"], atol=1e-5)


def test_a_stored_warp_gives_its_stored_output():
    model = liefit.load(SECOND / "warp.npz")
    expected = np.load(SECOND / "expected.npz")
    np.testing.assert_allclose(
        model.move(expected["x"], {0: 1, "own": 2}), expected["moved"], atol=1e-3
    )
    np.testing.assert_allclose(model.transform(expected["x"]), expected["placed"], atol=1e-3)


def test_a_stored_aligner_gives_its_stored_output(tmp_path):
    expected = np.load(THIRD / "expected.npz")
    liefit.load(THIRD / "aligner.npz").save(tmp_path / "again.npz")
    for aligner in map(liefit.load, [THIRD / "aligner.npz", tmp_path / "again.npz"]):
        alignment = aligner.align(expected["x"][4:])  # two were fitted, and two are new
        results = {
            "matrices": alignment.matrices,
            "fits": alignment.fits,
            "from_template": alignment.points_from_template(expected["points"]),
            "template": aligner.template_.astype(np.float16),
            "scores": aligner.shape_scores().drop(columns="name").to_numpy(),
            "fitted": aligner.alignment_.matrices,
        }
        for name, values in results.items():
            np.testing.assert_allclose(values, expected[f"aligner.{name}"], atol=0.02)


@pytest.mark.parametrize(
    ("name", "images", "strengths"),
    [("colour", "small", [1, -1, 1, 2]), ("aligned", "posed", [1, -1, 1])],
)
def test_a_stored_warp_of_format_3_gives_its_stored_output(name, images, strengths, tmp_path):
    expected = np.load(THIRD / "expected.npz")
    liefit.load(THIRD / f"{name}.npz").save(tmp_path / "again.npz")
    for model in map(liefit.load, [THIRD / f"{name}.npz", tmp_path / "again.npz"]):
        moved = model.move(expected[images], strengths)
        np.testing.assert_allclose(moved, expected[f"{name}.moved"], atol=0.5)  # of 255
        placed = model.transform(expected[images])
        np.testing.assert_allclose(placed, expected[f"{name}.placed"], atol=0.01)


def test_a_stored_aligner_of_descriptors_places_new_pictures_as_it_did(weights):
    expected = np.load(THIRD / "expected-pretrained.npz")
    pictures = []
    for k, (row, column) in enumerate(expected["corners"]):  # a head, set into textures
        ground = [gravel, grass, brick][k % 3]()[40 * k : 40 * k + 160, :160]
        pictures.append(np.dstack([ground] * 3))
        pictures[-1][row : row + 100, column : column + 95] = astronaut()[20:220:2, 130:320:2]
    alignment = liefit.load(THIRD / "pretrained.npz").set_params(weights=weights).align(pictures)
    np.testing.assert_allclose(alignment.matrices[:6], expected["matrices"][:6], atol=1e-9)
    middles = np.c_[expected["corners"][:, ::-1] + 50, np.ones(8)][..., None]
    np.testing.assert_allclose(alignment.matrices @ middles, expected["matrices"] @ middles, atol=1)
    assert not alignment.outliers[6:].any()


def test_a_stored_dictionary_gives_its_stored_codes():
    codes = liefit.load(FILES / "coder.npz").transform(EXPECTED["x"])
    np.testing.assert_allclose(codes, EXPECTED["coder.codes"], atol=1e-8)


@pytest.mark.parametrize("call", INTERFACE["calls"])
def test_each_export_keeps_its_arguments_and_their_defaults(call):
    parameters = inspect.signature(attrgetter(call)(liefit)).parameters.values()
    present = [
        p.name + ("" if p.default is p.empty else f"={p.default!r}")
        for p in parameters
        if "VAR" not in p.kind.name
    ]
    assert present[: len(INTERFACE["calls"][call])] == INTERFACE["calls"][call]


def test_each_verb_keeps_its_flags_and_the_config_its_keys():
    for verb, flags in INTERFACE["flags"].items():
        options = verbs.get_command(None, verb).params
        assert set(flags) <= {flag for o in options for flag in o.opts + o.secondary_opts}
    config = yaml.safe_load((FILES.parents[1] / "config.yaml").read_bytes())
    assert {key: config[key] for key in INTERFACE["config"]} == INTERFACE["config"]
