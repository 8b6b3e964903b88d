import numpy as np
import pytest

pytest.importorskip("optax")

from liefit_workflow.baselines import infogan


def test_a_trained_generator_draws_one_image_as_it_did_within_a_batch():
    rng = np.random.default_rng(0)
    generator, _ = infogan._untrained(rng.random((5, 8, 8)), 0)
    drawn = infogan._drawn(rng, 50)
    inputs = infogan._inputs(*drawn)
    in_batch = 1 / (1 + np.exp(-infogan._logits(generator, inputs, batch_norm=True)))
    alone = infogan.generate(infogan._folded(generator, inputs), *(part[:1] for part in drawn))
    np.testing.assert_allclose(alone[0], in_batch[0].ravel(), atol=1e-4)
