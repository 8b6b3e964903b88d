import numpy as np
import pandas as pd
import pytest
from liefit import TransformationLearner
from liefit.learn.report.verdict import verdict
from liefit_workflow.studies.classifiers import identity_changes, linear_probe, repeated
from liefit_workflow.studies.coordinates import describe


def test_identity_is_judged_at_the_stated_distance():
    starts = np.array([[-0.9], [-1.1], [-0.5], [5.0]])
    path = repeated(lambda x: x + 0.7 * (x < 4), starts, 5)
    assert identity_changes([path], lambda x: x[:, 0] > 0, 1.0) == pytest.approx(
        {"changed": 2 / 3, "reached": 0.75}
    )


def test_the_probe_finds_a_linear_rule(rng):
    rows = rng.normal(size=(500, 6)) + 3
    weights, offset = linear_probe(rows, rows[:, 2] > 3)
    assert np.mean((rows @ weights + offset > 0) == (rows[:, 2] > 3)) > 0.97


def test_coordinates_are_described_by_rank_and_by_label(rng):
    size = rng.random(2000)
    labels = rng.integers(5, size=2000)
    table = describe(np.stack([-(size**3), labels], axis=1), pd.DataFrame({"size": size}), labels)
    np.testing.assert_allclose(table[["size", "identity"]], [[-1, 0], [0, 1]], atol=0.05)


def test_the_verdict_tells_structure_from_noise(blobs, rng):
    from liefit.learn.pairs.neighbors import neighbor_graph

    for images, doubted in ((blobs, False), (rng.random(blobs.shape), True)):
        rows = images[:300].reshape(300, -1)
        model = TransformationLearner(3, tol=0.01).fit(images[:300])
        pairs = np.stack([np.arange(300), neighbor_graph(rows, 1).neighbors[:, 0]], axis=1)
        assert ("too distant" in verdict(model, rows, pairs, images[300:])["verdict"]) == doubted
