"""InfoGAN (Chen et al., 2016) with one categorical and two continuous codes, on JAX.

Both networks are small perceptrons, so that a CPU trains one in about a minute.
"""

import math
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy.ndimage import gaussian_filter1d
from tqdm import trange

from liefit.data.storage import Arrays

N_NOISE = 16
N_CLASSES = 10
N_CODES = 2
HIDDEN = (256, 256)
BATCH = 64
KEPT = 0.7  # by the critic's dropout
CODE_WEIGHT = 1.0  # of the continuous codes' squared error


def _layers(key: Any, sizes: tuple[int, ...]) -> dict[str, Any]:
    layers = {}
    for i, (n_in, n_out) in enumerate(pairwise(sizes)):
        layers[f"w{i}"] = jax.random.normal(jax.random.fold_in(key, i), (n_in, n_out)) / n_in**0.5
        layers[f"b{i}"] = jnp.zeros(n_out)
    return layers


def _network(layers: dict[str, Any], x: Any, dropout_key: Any = None) -> Any:
    for i in range(len(HIDDEN)):
        x = jax.nn.leaky_relu(x @ layers[f"w{i}"] + layers[f"b{i}"], 0.2)
        if dropout_key is not None:
            x *= jax.random.bernoulli(jax.random.fold_in(dropout_key, i), KEPT, x.shape) / KEPT
    return x @ layers[f"w{len(HIDDEN)}"] + layers[f"b{len(HIDDEN)}"]


def generate(layers: dict[str, Any], noise: Any, classes: Any, codes: Any) -> Any:
    """Flat images. A fixed blur of the logits spares a perceptron its speckle."""
    inputs = jnp.hstack([noise, 4 * jax.nn.one_hot(classes, N_CLASSES), 2 * codes])
    logits = _network(layers, inputs)
    side = math.isqrt(logits.shape[1])
    blur = gaussian_filter1d(np.eye(side), 0.8)
    smooth = 2 * blur @ logits.reshape(-1, side, side) @ blur
    return jax.nn.sigmoid(smooth.reshape(logits.shape))


def _losses(generator: Any, critic: Any, real: Any, key: Any) -> tuple[Any, Any]:
    """Of the generator and of the critic, whose outputs are realness, class and codes."""
    keys = jax.random.split(key, 5)
    noise = jax.random.normal(keys[0], (BATCH, N_NOISE))
    classes = jax.random.randint(keys[1], (BATCH,), 0, N_CLASSES)
    codes = jax.random.uniform(keys[2], (BATCH, N_CODES), minval=-1)
    on_fake = _network(critic, generate(generator, noise, classes, codes), keys[3])
    on_real = _network(critic, real, keys[4])
    information = optax.softmax_cross_entropy_with_integer_labels(on_fake[:, 1:-N_CODES], classes)
    information += CODE_WEIGHT * jnp.mean((on_fake[:, -N_CODES:] - codes) ** 2, axis=1)
    fooled = jax.nn.softplus(-on_fake[:, 0])
    caught = jax.nn.softplus(on_fake[:, 0]) + optax.sigmoid_binary_cross_entropy(on_real[:, 0], 0.9)
    return jnp.mean(fooled + information), jnp.mean(caught + information)


def train(images: np.ndarray, n_steps: int, seed: int) -> Arrays:
    """The generator's layers, averaged over its last steps."""
    rows = images.reshape(len(images), -1)
    rng = np.random.default_rng(seed)
    key = jax.random.key(seed)
    first, second, key = jax.random.split(key, 3)
    generator = _layers(first, (N_NOISE + N_CLASSES + N_CODES, *HIDDEN, rows.shape[1]))
    generator[f"b{len(HIDDEN)}"] = jax.scipy.special.logit(rows.mean(axis=0).clip(0.01, 0.99)) / 2
    networks = (generator, _layers(second, (rows.shape[1], *HIDDEN, 1 + N_CLASSES + N_CODES)))
    adam = optax.adam(1e-3, b1=0.5)

    @jax.jit
    def step(networks: Any, moments: Any, average: Any, real: Any, index: int) -> Any:
        batch = (real, jax.random.fold_in(key, index))
        gradients = (
            jax.grad(lambda own: _losses(own, networks[1], *batch)[0])(networks[0]),
            jax.grad(lambda own: _losses(networks[0], own, *batch)[1])(networks[1]),
        )
        updates, moments = adam.update(gradients, moments)
        networks = optax.apply_updates(networks, updates)
        return networks, moments, optax.incremental_update(networks[0], average, 0.01)

    state = (networks, adam.init(networks), generator)
    for index in trange(n_steps, desc=f"InfoGAN {seed}", mininterval=5):
        state = step(*state, rows[rng.integers(len(rows), size=BATCH)], index)
    return {name: np.asarray(array) for name, array in state[2].items()}


def traverse(layers: Arrays, count: int, values: np.ndarray) -> np.ndarray:
    """(codes, count, values, d): images of each class in turn, with one code set to each value."""
    noise = np.random.default_rng(0).standard_normal((count, N_NOISE))
    classes = np.arange(count) % N_CLASSES
    by_code = [
        [generate(layers, noise, classes, np.tile(value * axis, (count, 1))) for value in values]
        for axis in np.eye(N_CODES)
    ]
    return np.swapaxes(np.array(by_code), 1, 2)
