"""A small convolutional classifier, by which to judge augmentation."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
import optax
from liefit.backend import blocks

from liefit_workflow.baselines.layers import Layers, read, reader_layers

SIZES = (128, 32, 16)
BATCH = 32
KEPT = 0.7  # by dropout
LEARNING_RATE = 3e-3  # at first; it falls to zero along a cosine


def trained(
    images: np.ndarray, labels: np.ndarray, n_steps: int, seed: int
) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function from (n, h, w) images to their labels."""
    classes, codes = np.unique(labels, return_inverse=True)
    first, key = jax.random.split(jax.random.key(seed))
    layers = reader_layers(first, images.shape[1:], SIZES, len(classes))
    moments = _adam(n_steps).init(layers)
    for index, rows in enumerate(
        np.random.default_rng(seed).integers(len(images), size=(n_steps, BATCH))
    ):
        layers, moments = _step(n_steps, layers, moments, images[rows], codes[rows], key, index)

    def predict(x: np.ndarray) -> np.ndarray:
        scores = [jax.jit(read)(layers, x[rows]) for rows in blocks(len(x), 1, 500)]
        return classes[np.concatenate(scores).argmax(axis=1)]

    return predict


def _adam(n_steps: int) -> Any:
    return optax.adam(optax.cosine_decay_schedule(LEARNING_RATE, n_steps))


@partial(jax.jit, static_argnums=0)
def _step(
    n_steps: int, layers: Layers, moments: Any, images: Any, codes: Any, key: Any, index: int
) -> Any:
    def loss(weights: Layers) -> Any:
        kept = jax.random.bernoulli(jax.random.fold_in(key, index), KEPT, (BATCH, SIZES[0]))
        scores = read(weights, images, kept / KEPT)
        return optax.softmax_cross_entropy_with_integer_labels(scores, codes).mean()

    updates, moments = _adam(n_steps).update(jax.grad(loss)(layers), moments)
    return optax.apply_updates(layers, updates), moments
