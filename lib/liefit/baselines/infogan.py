"""InfoGAN (Chen et al., 2016) with one categorical and two continuous codes, on JAX.

Both networks are convolutional, as published, but narrow enough for a CPU.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from tqdm import trange

from liefit.baselines.layers import active, dense, doubled, initial, read, reader_layers
from liefit.data.storage import Arrays

N_NOISE = 16
N_CLASSES = 10
N_CODES = 2
HIDDEN = (128, 32, 16)  # units of the dense layer; channels at a quarter and at half of the side
BATCH = 16
KEPT = 0.7  # by the critic's dropout
CODE_WEIGHT = 0.3  # of the continuous codes' squared error
LEARNING_RATE = 1e-3  # with BATCH and CODE_WEIGHT, the best of eight settings on another seed
CHUNK = 100
AVERAGING = 0.01  # the newest step's share in the generator that is kept


def generate(layers: dict[str, Any], noise: Any, classes: Any, codes: Any) -> Any:
    """Flat images."""
    height, width = layers["ground"].shape
    x = jnp.hstack([noise, 4 * jax.nn.one_hot(classes, N_CLASSES), 2 * codes])
    x = active(dense(layers, 1, active(dense(layers, 0, x))))
    x = active(doubled(layers, 2, x.reshape(len(x), height // 4, width // 4, -1)))
    return jax.nn.sigmoid(doubled(layers, 3, x)[..., 0] + layers["ground"]).reshape(len(x), -1)


def _losses(generator: Any, critic: Any, real: Any, key: Any) -> tuple[Any, Any]:
    """Of the generator and of the critic, whose outputs are realness, class and codes."""
    keys = jax.random.split(key, 5)
    noise = jax.random.normal(keys[0], (BATCH, N_NOISE))
    classes = jax.random.randint(keys[1], (BATCH,), 0, N_CLASSES)
    codes = jax.random.uniform(keys[2], (BATCH, N_CODES), minval=-1)
    fake = generate(generator, noise, classes, codes).reshape(real.shape)
    on_fake = read(critic, fake, keys[3], KEPT)
    on_real = read(critic, real, keys[4], KEPT)
    information = optax.softmax_cross_entropy_with_integer_labels(on_fake[:, 1:-N_CODES], classes)
    information += CODE_WEIGHT * jnp.mean((on_fake[:, -N_CODES:] - codes) ** 2, axis=1)
    fooled = jax.nn.softplus(-on_fake[:, 0])
    caught = jax.nn.softplus(on_fake[:, 0]) + optax.sigmoid_binary_cross_entropy(on_real[:, 0], 0.9)
    return jnp.mean(fooled + information), jnp.mean(caught + information)


def train(images: np.ndarray, n_steps: int, seed: int) -> Arrays:
    """The generator's layers, averaged over its last steps."""
    rng = np.random.default_rng(seed)
    key = jax.random.key(seed)
    first, second, key = jax.random.split(key, 3)
    critic = reader_layers(second, images.shape[1:], HIDDEN, 1 + N_CLASSES + N_CODES)
    units, deep, shallow = HIDDEN
    flat = deep * images[0].size // 16
    generator = initial(
        first,
        (N_NOISE + N_CLASSES + N_CODES, units),
        (units, flat),
        (4 * deep, 4 * shallow),
        (4 * shallow, 4),
    )
    generator["ground"] = jax.scipy.special.logit(images.mean(axis=0).clip(0.01, 0.99))
    networks = (generator, critic)
    adam = optax.adam(LEARNING_RATE, b1=0.5)

    def step(state: Any, batch: Any) -> Any:
        networks, moments, average = state
        gradients = (
            jax.grad(lambda own: _losses(own, networks[1], *batch)[0])(networks[0]),
            jax.grad(lambda own: _losses(networks[0], own, *batch)[1])(networks[1]),
        )
        updates, moments = adam.update(gradients, moments)
        networks = optax.apply_updates(networks, updates)
        return (networks, moments, optax.incremental_update(networks[0], average, AVERAGING)), None

    # Many steps a call, so that the weights are updated in place.
    steps = jax.jit(lambda state, batches: jax.lax.scan(step, state, batches)[0])
    state = (networks, adam.init(networks), generator)
    for first_step in trange(0, n_steps, CHUNK, desc=f"InfoGAN {seed}", mininterval=5):
        count = min(CHUNK, n_steps - first_step)
        real = images[rng.integers(len(images), size=(count, BATCH))]
        state = steps(state, (real, jax.random.split(jax.random.fold_in(key, first_step), count)))
    return {name: np.asarray(array) for name, array in state[2].items()}


def traverse(layers: Arrays, count: int, values: np.ndarray) -> np.ndarray:
    """(codes, count, values, d): images of each class in turn, with one code set to each value."""
    noise = np.random.default_rng(0).standard_normal((count, N_NOISE))
    classes = np.arange(count) % N_CLASSES
    drawn = jax.jit(generate)
    by_code = [
        [drawn(layers, noise, classes, np.tile(value * axis, (count, 1))) for value in values]
        for axis in np.eye(N_CODES)
    ]
    return np.swapaxes(np.array(by_code), 1, 2)
