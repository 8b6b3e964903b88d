"""Planted factors are related to their covariate and stable; surplus ones are not."""

import liefit
import numpy as np
import pandas as pd
import pytest
from liefit.align.relations import told
from liefit.learn.report.plots import titles_of
from liefit.learn.report.sizes import sizes
from liefit.learn.report.stability import halves, planes, stable_first
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter, rotate, shift
from scipy.stats import spearmanr


@pytest.fixture(scope="module")
def planted():
    """Textures, each shifted across by more than down."""
    rng = np.random.default_rng(0)
    textures = gaussian_filter(rng.normal(size=(60, 24, 24)), (0, 1.8, 1.8)).repeat(10, axis=0)
    moves = rng.normal(size=(60, 10, 2)) * [0.3, 0.7]
    moves = (moves - moves.mean(axis=1, keepdims=True)).reshape(-1, 2)
    images = np.array(
        [
            shift(*pair)[5:19, 5:19]
            for pair in zip(0.5 + 0.1 * textures / textures.std(), moves, strict=True)
        ]
    )
    side = np.where(moves[:, 0] > 0, "$low_{", "high")
    return images + rng.normal(0, 0.002, images.shape), pd.DataFrame(
        {"stage": moves[:, 1], "side": side, "noise": rng.random(600)}
    )


@pytest.fixture(scope="module", params=["warp", "linear"])
def found(request, planted):
    if request.param == "warp":
        model = liefit.WarpLearner(kinds={"motion": 4})
    else:
        model = liefit.TransformationLearner(4, step="midpoint")
    model.fit(planted[0])
    stability = liefit.stability(model, planted[0], np.arange(600) // 10)
    return model, stability, liefit.covariates(model, *planted)


def test_the_planted_are_stable_and_the_surplus_are_not(found):
    assert found[1].stable.tolist() == [True, True, False, False]


def test_a_coordinate_follows_its_covariate_and_normalising_hides_it(found, planted):
    model, _, table = found
    words = told(table)
    assert sorted(words[k].split()[0] for k in (0, 1)) == ["side", "stage"]
    assert not any("noise" in own for own in words.values())
    stage = table[table.column == "stage"]
    expected = [spearmanr(own, planted[1].stage)[0] for own in model.transform(planted[0]).T]
    np.testing.assert_allclose(stage.value[:4], expected, atol=1e-6)
    assert np.abs(expected).max() > 0.5  # each texture is known by only ten images
    before, after = stage.value[4:]
    assert after < before


def test_the_figures_have_the_users_names_and_mark_the_unstable(found, planted, tmp_path):
    model, stability, table = found
    names = ["$stage_{", "b", "c", "d"]
    marked = {"names": names, "stability": stability}
    for figure in (
        liefit.plot_traversals(model, planted[0][:2], **marked),
        liefit.plot_fields(model, planted[0], **marked),
        liefit.plot_embedding(model, planted[0], (0, "d"), planted[1].side, **marked),
        liefit.plot_covariates(table, **marked),
        liefit.plot_stability(stability, names),
    ):
        assert isinstance(figure, Figure)
        figure.savefig(tmp_path / "a.svg")
        drawn = (tmp_path / "a.svg").read_text()
        assert "stage_{" in drawn
        assert "3: d, unstable" in drawn


def test_halves_part_no_group_and_no_pair(rng):
    groups = rng.integers(9, size=100)
    first, second = halves(100, groups, None, rng)
    assert sorted([*first, *second]) == list(range(100))
    assert not set(groups[first]) & set(groups[second])
    first, _ = halves(100, None, np.arange(100).reshape(2, 50).T, rng)
    assert set(first[first < 50] + 50) == set(first[first >= 50])


def test_two_axes_that_turn_within_their_plane_are_one_group(rng):
    axes = np.linalg.qr(rng.normal(size=(20, 8)))[0].T
    turned = np.array([axes[0], axes[1] + axes[3], axes[5], axes[1] - axes[3]])
    fits = [axes[:4], turned, axes[[0, 1, 6, 3]]]
    assert planes(fits, np.arange(1, 4), np.array(["motion"] * 4)) == {1: 3, 3: 1}
    table = pd.DataFrame({"transformation": range(4), "stable": [True, False, False, False]})
    table["plane_with"] = [None, 3, None, 1]
    assert stable_first(table, 4) == [0, 1, 3, 2]
    assert titles_of(list("abcd"), table)[1:3] == ["1: b, in a plane with 3", "2: c, unstable"]


def test_sizes_are_the_planted_degrees_and_pixels(rng):
    texture = 0.5 + gaussian_filter(rng.normal(0, 0.7, (60, 60)), 2)
    angles, shifts = rng.normal(0, [[3], [1.5]], (2, 300))
    images = [
        shift(rotate(texture, angle, reshape=False), (0, by))[14:46, 14:46]
        for angle, by in zip(angles, shifts, strict=True)
    ]
    model = liefit.WarpLearner(kinds={"motion": 2}).fit(images := np.array(images))
    found = sizes(model, images).set_index("unit").deviation
    assert found.to_dict() == pytest.approx({"degrees": 3, "pixels": 1.5}, rel=0.15)
