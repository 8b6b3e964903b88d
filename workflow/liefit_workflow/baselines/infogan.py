"""InfoGAN (Chen et al., 2016) with one categorical and two continuous codes, on JAX.

Both networks are convolutional, as published, but narrow enough for a CPU.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from liefit.io.storage import Arrays
from tqdm import trange

from liefit_workflow.baselines.layers import (
    Layers,
    active,
    dense,
    doubled,
    initial,
    read,
    reader_layers,
)

N_NOISE = 16
N_CLASSES = 10
N_CODES = 2
HIDDEN = (128, 32, 16)  # units of the dense layer; channels at a quarter and at half of the side
BATCH = 16
KEPT = 0.7  # by the critic's dropout
CHUNK = 100
AVERAGING = 0.01  # the newest step's share in the generator that is kept
# Chosen on other seeds than those reported, by the samples' look, variety and legibility.
LEARNING_RATE = 1e-3
CODE_WEIGHT = 0.3  # of the errors in reading back the class and the continuous codes
CLASS_SIZE = 2  # as an input; much larger, and the generator ignores its noise
SATURATED = 5  # a logit past this has no gradient, and its class would stay blank or garbled
SATURATION_WEIGHT = 0.1
SHOWN_NOISE = 0.6  # its deviation in traversals; samples near the centre are the clearest


def generate(layers: dict[str, Any], noise: Any, classes: Any, codes: Any) -> Any:
    """Flat images, from a trained generator."""
    logits = _logits(layers, _inputs(noise, classes, codes))
    return jax.nn.sigmoid(logits).reshape(len(logits), -1)


def _inputs(noise: Any, classes: Any, codes: Any) -> Any:
    return jnp.hstack([noise, CLASS_SIZE * jax.nn.one_hot(classes, N_CLASSES), codes])


def _logits(layers: Layers, x: Any, batch_norm: bool = False) -> Any:
    height, width = layers["ground"].shape
    for i in range(2):
        x = dense(layers, i, x)
        x = active(jax.nn.standardize(x, axis=0) if batch_norm else x)
    x = active(doubled(layers, 2, x.reshape(len(x), height // 4, width // 4, -1)))
    return doubled(layers, 3, x)[..., 0] + layers["ground"]


def _folded(layers: Layers, x: Any) -> Layers:
    """Fold the statistics of the inputs `x` into the weights, in place of each batch's own."""
    layers = dict(layers)
    for i in range(2):
        outputs = dense(layers, i, x)
        deviations = jnp.sqrt(outputs.var(axis=0) + 1e-5)
        layers[f"w{i}"] = layers[f"w{i}"] / deviations
        layers[f"b{i}"] = (layers[f"b{i}"] - outputs.mean(axis=0)) / deviations
        x = active(dense(layers, i, x))
    return layers


def _drawn(rng: np.random.Generator, *shape: int) -> tuple[np.ndarray, ...]:
    """Draw noise, classes and codes. JAX's own generator would take seconds to compile."""
    noise = rng.standard_normal((*shape, N_NOISE))
    return noise, rng.integers(N_CLASSES, size=shape), rng.uniform(-1, 1, (*shape, N_CODES))


def _losses(generator: Any, critic: Any, real: Any, drawn: Any, masks: Any) -> tuple[Any, Any]:
    """Return the generator's loss and the critic's, whose outputs are realness, class and codes."""
    _, classes, codes = drawn
    logits = _logits(generator, _inputs(*drawn), batch_norm=True)
    on_fake = read(critic, jax.nn.sigmoid(logits), masks[0])
    on_real = read(critic, real, masks[1])
    misread = optax.softmax_cross_entropy_with_integer_labels(on_fake[:, 1:-N_CODES], classes)
    misread += jnp.mean((on_fake[:, -N_CODES:] - codes) ** 2, axis=1)
    saturation = SATURATION_WEIGHT * jnp.mean(jax.nn.relu(jnp.abs(logits) - SATURATED) ** 2)
    fooled = jax.nn.softplus(-on_fake[:, 0]) + saturation
    caught = jax.nn.softplus(on_fake[:, 0]) + optax.sigmoid_binary_cross_entropy(on_real[:, 0], 0.9)
    return jnp.mean(fooled + CODE_WEIGHT * misread), jnp.mean(caught + CODE_WEIGHT * misread)


def _untrained(images: np.ndarray, seed: int) -> tuple[Layers, Layers]:
    first, second = jax.random.split(jax.random.key(seed, impl="rbg"))
    critic = reader_layers(second, images.shape[1:], HIDDEN, 1 + N_CLASSES + N_CODES)
    units, deep, shallow = HIDDEN
    flat = deep * images[0].size // 16
    inputs = N_NOISE + N_CLASSES + N_CODES
    shapes = ((inputs, units), (units, flat), (4 * deep, 4 * shallow), (4 * shallow, 4))
    generator = initial(first, *shapes)
    generator["ground"] = jax.scipy.special.logit(images.mean(axis=0).clip(0.01, 0.99))
    return generator, critic


def train(images: np.ndarray, n_steps: int, seed: int) -> Arrays:
    """Return the generator's layers, averaged over its last steps."""
    rng = np.random.default_rng(seed)
    networks = _untrained(images, seed)
    adam = optax.adam(LEARNING_RATE, b1=0.5)

    def step(state: Any, batch: Any) -> Any:
        networks, moments, average = state
        back = jax.vjp(lambda *both: _losses(*both, *batch), *networks)[1]  # one pass forward
        gradients = (back((1.0, 0.0))[0], back((0.0, 1.0))[1])
        updates, moments = adam.update(gradients, moments)
        networks = optax.apply_updates(networks, updates)
        return (networks, moments, optax.incremental_update(networks[0], average, AVERAGING)), None

    # Many steps a call, so that the weights are updated in place.
    steps = jax.jit(lambda state, batches: jax.lax.scan(step, state, batches)[0])
    state = (networks, jax.jit(adam.init)(networks), networks[0])
    for first_step in trange(0, n_steps, CHUNK, desc=f"InfoGAN {seed}", mininterval=5):
        count = min(CHUNK, n_steps - first_step)
        real = images[rng.integers(len(images), size=(count, BATCH))]
        masks = (rng.random((count, 2, BATCH, HIDDEN[0])) < KEPT) / KEPT
        state = steps(state, (real, _drawn(rng, count, BATCH), masks))
    layers = jax.jit(_folded)(state[2], jax.jit(_inputs)(*_drawn(rng, 4000)))
    return {name: np.asarray(array) for name, array in layers.items()}


def traverse(layers: Arrays, count: int, values: np.ndarray) -> np.ndarray:
    """Draw (codes, count, values, d) images, of each class in turn, with one code at each value."""
    noise = np.random.default_rng(0).normal(0, SHOWN_NOISE, (count, N_NOISE))
    classes = np.arange(count) % N_CLASSES
    drawn = jax.jit(generate)
    by_code = [
        [drawn(layers, noise, classes, np.tile(value * axis, (count, 1))) for value in values]
        for axis in np.eye(N_CODES)
    ]
    return np.swapaxes(np.array(by_code), 1, 2)
