"""Files of formats 1 and 2, which every release must open. Never write these again."""

import inspect
import os
import pickle
import subprocess
import sys
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import liefit
import numpy as np
import pytest
import yaml
from liefit.cli import VERBS

FILES = Path(__file__).with_name("format1")
SECOND = FILES.with_name("format2")
EXPECTED = np.load(FILES / "expected.npz")
INTERFACE = yaml.safe_load((SECOND / "interface.yaml").read_bytes())
# What patched Snakemake, or read the files of jobs that are gone; docs/code.md lists them.
RETIRED = {f"liefit.pipeline.{name}" for name in ("forking", "preloaded", "findings")}
RETIRED |= {f"liefit.pipeline.records.{name}" for name in ("cause", "enforce", "place")}
RETIRED |= {"liefit.pipeline.arguments.restore_profile"}
# Of helpers' arguments, which keep their places.
WORDS = {"views": "features", "lens": "preprocessor", "doubts": "warnings", "looks": "appearance"}
WORDS |= {"model": "self", "settings": "self"}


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


def test_a_stored_dictionary_gives_its_stored_codes():
    codes = liefit.load(FILES / "coder.npz").transform(EXPECTED["x"])
    np.testing.assert_allclose(codes, EXPECTED["coder.codes"], atol=1e-8)


@pytest.mark.parametrize("name", ["local", "dense", "sampled", "kernel", "coder"])
def test_a_pickled_estimator_gives_its_stored_output(name, tmp_path):
    model = pickle.loads((FILES / "estimators.pickle").read_bytes())[name]
    expected = np.load(FILES / "expected-of-pickle.npz")
    model.save(tmp_path / "model.npz")
    for copy in (model, liefit.load(tmp_path / "model.npz")):
        placed = copy.transform(expected["x"])
        np.testing.assert_allclose(placed, expected[f"{name}.placed"], atol=1e-5)
        if name != "coder":
            moved = copy.apply(expected["x"], 1, 2)
            np.testing.assert_allclose(moved, expected[f"{name}.moved"], atol=1e-5)


def test_the_pickles_of_format_2_give_their_stored_output(tmp_path, monkeypatch):
    pickled = pickle.loads((SECOND / "estimators.pickle").read_bytes())
    expected = np.load(SECOND / "expected-of-pickle.npz")
    x = expected["x"]
    pickled["warp"].save(tmp_path / "warp.npz")
    for warp in (pickled["warp"], liefit.load(tmp_path / "warp.npz")):
        found = {
            "warp.moved": warp.move(x, {0: 1, 1: -1, "wide": 2}),
            "warp.placed": warp.transform(x),
            "warp.normalised": warp.normalize(x),
        }
        for name, values in found.items():
            np.testing.assert_allclose(values, expected[name], atol=1e-3)
    linear = pickled["linear"]
    np.testing.assert_allclose(linear.apply(x[..., 0], 1, 2), expected["linear.moved"], atol=1e-5)
    np.testing.assert_allclose(linear.transform(x[..., 0]), expected["linear.placed"], atol=1e-5)
    monkeypatch.setattr(os, "getpid", lambda: pickled["augment"]._home[0])  # or it draws anew
    np.testing.assert_allclose(pickled["augment"](x[0]), expected["augmented"], atol=1e-4)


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
        options = VERBS[verb].params
        assert set(flags) <= {flag for o in options for flag in o.opts + o.secondary_opts}
    config = yaml.safe_load((FILES.parents[1] / "config.yaml").read_bytes())
    assert {key: config[key] for key in INTERFACE["config"]} == INTERFACE["config"]


@pytest.mark.parametrize("folder", [FILES, SECOND], ids=["format 1", "format 2"])
def test_every_released_name_still_imports_and_takes_its_arguments(folder):
    for line in (folder / "names.txt").read_text().splitlines():
        module, *entries = line.split()
        for entry in entries:
            name, _, arguments = entry.rstrip(")").partition("(")
            if module in RETIRED or f"{module}.{name}" in RETIRED:
                continue
            found = attrgetter(name)(import_module(module))
            if arguments:
                parameters = inspect.signature(getattr(found, "py_func", found)).parameters.values()
                present = [p.name for p in parameters if "VAR" not in p.kind.name]
                released = [WORDS.get(word, word) for word in arguments.split(",")]
                assert [WORDS.get(word, word) for word in present[: len(released)]] == released, (
                    entry
                )


def test_a_first_path_works_as_a_programs_first_import():
    code = "from liefit.model import finish; from liefit.pairs import *; Pairs; import liefit.space"
    subprocess.run([sys.executable, "-c", code], check=True)
