"""What only large fits use, made to act on small ones."""

import numpy as np
import pytest
from liefit import TransformationLearner
from liefit.backend import streaming
from liefit.learn.linear.planning import require_room
from liefit.learn.linear.settings import Settings
from liefit.learn.pairs.neighbors import Graph, neighbor_graph
from liefit.learn.solvers import checkpoint

FITS = [
    {},
    {"family": "dense", "n_components": 8, "step": "exponential"},
    {"solver": "adagrad", "n_components": 8, "n_anchors": 60, "n_epochs": (4, 4)},
]


@pytest.mark.parametrize("settings", FITS)
def test_streamed_and_mapped_arrays_give_the_same_model(settings, blobs, monkeypatch):
    images = np.round(255 * blobs).astype(np.uint8)
    held = TransformationLearner(2, **settings).fit(images).tangents(images[:9])
    monkeypatch.setattr(streaming, "HELD_VALUES", 4000)
    streamed = TransformationLearner(2, **settings).fit(images).tangents(images[:9])
    np.testing.assert_allclose(streamed, held, atol=0.01 * np.abs(held).max())


@pytest.mark.parametrize("search", ["exact", "approximate"])
def test_shards_give_the_same_neighbours(search, rng):
    x = np.tile(rng.normal(size=(1500, 6)), (2, 1))[:1600]
    whole = neighbor_graph(x, 3, search)
    joined = Graph.from_shards([vars(neighbor_graph(x, 3, search, (i, 3))) for i in range(3)])
    np.testing.assert_array_equal(joined.neighbors, whole.neighbors)
    np.testing.assert_array_equal(joined.items, whole.items)


def test_the_reported_recall_is_the_true_one(rng):
    x = rng.normal(size=(4000, 20))
    exact = neighbor_graph(x, 1, "exact")
    rough = neighbor_graph(x, 1, "approximate")
    assert 0.5 < rough.recall < 1
    assert rough.recall == pytest.approx(np.mean(exact.neighbors == rough.neighbors), abs=0.06)


def killed_at(stage, count, monkeypatch):
    """Make the fit die just after its `count`th checkpoint of `stage`."""
    save = checkpoint.Checkpoint.save
    seen = []

    def save_and_die(self, name, *arrays, **values):
        save(self, name, *arrays, **values)
        seen.append(name)
        if seen.count(stage) == count and name == stage:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "INTERVAL_S", 0)
    monkeypatch.setattr(checkpoint.Checkpoint, "save", save_and_die)
    return seen


@pytest.mark.parametrize(
    ("stage", "count", "settings"),
    [
        ("convex", 2, {}),
        ("polish", 1, {}),
        ("convex", 2, FITS[1]),
        ("polish", 2, FITS[1]),
        ("sampled", 3, FITS[2]),
        ("gradient", 3, FITS[2]),
    ],
)
def test_a_killed_fit_resumes(stage, count, settings, blobs, tmp_path, monkeypatch, caplog):
    expected = TransformationLearner(2, **settings).fit(blobs).score(blobs)
    seen = killed_at(stage, count, monkeypatch)
    learner = TransformationLearner(2, checkpoint=tmp_path / "progress.npz", **settings)
    with pytest.raises(KeyboardInterrupt):
        learner.fit(blobs)
    done = len(seen)
    with caplog.at_level("INFO"):
        assert learner.fit(blobs).score(blobs) == pytest.approx(expected, abs=0.02)
    assert "Resuming" in caplog.text
    assert seen[done] == stage
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_of_other_data_is_ignored(blobs, tmp_path, monkeypatch, caplog):
    killed_at("convex", 2, monkeypatch)
    learner = TransformationLearner(2, checkpoint=tmp_path / "progress.npz")
    with pytest.raises(KeyboardInterrupt):
        learner.fit(blobs)
    with caplog.at_level("INFO"):
        learner.fit(blobs * 2)
    assert "Resuming" not in caplog.text


def test_a_fit_too_large_for_memory_is_refused_with_the_setting_to_lower():
    settings = Settings(n_transformations=20, family="dense", n_components=4000)
    with pytest.raises(ValueError, match=r"GB.*lower n_transformations or n_components"):
        require_room(settings, 200_000, (218, 178, 3), room=16e9)
