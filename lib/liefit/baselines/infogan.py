"""InfoGAN (Chen et al., 2016) with one categorical and two continuous codes, on JAX.

Both networks are convolutional, as published, but narrow enough for a CPU.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from tqdm import trange

from liefit.data.storage import Arrays

N_NOISE = 16
N_CLASSES = 10
N_CODES = 2
HIDDEN = (128, 32, 16)  # units of the dense layer; channels at a quarter and at half of the side
BATCH = 16
KEPT = 0.7  # by the critic's dropout
CODE_WEIGHT = 0.3  # of the continuous codes' squared error
LEARNING_RATE = 1e-3  # with BATCH and CODE_WEIGHT, the best of eight settings on another seed
AVERAGING = 0.01  # the newest step's share in the generator that is kept


def _layers(key: Any, *shapes: tuple[int, int]) -> dict[str, Any]:
    layers = {}
    for i, shape in enumerate(shapes):
        layers[f"w{i}"] = jax.random.normal(jax.random.fold_in(key, i), shape) / shape[0] ** 0.5
        layers[f"b{i}"] = jnp.zeros(shape[1])
    return layers


def _layer(layers: dict[str, Any], i: int, x: Any) -> Any:
    return x @ layers[f"w{i}"] + layers[f"b{i}"]


def _active(x: Any) -> Any:
    return jax.nn.leaky_relu(x, 0.2)


def _windows(x: Any) -> Any:
    """Each 2 × 2 window of (n, h, w, c), so that a convolution is one matrix product."""
    return jnp.concatenate([x[:, 1:, 1:], x[:, 1:, :-1], x[:, :-1, 1:], x[:, :-1, :-1]], axis=3)


def _padded(x: Any) -> Any:
    return jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))


def _halved(layers: dict[str, Any], i: int, x: Any) -> Any:
    """A 4 × 4 convolution of stride 2."""
    n, height, width, channels = (x := _padded(x)).shape
    cells = x.reshape(n, height // 2, 2, width // 2, 2 * channels).swapaxes(2, 3)
    return _layer(layers, i, _windows(cells.reshape(*cells.shape[:3], -1)))


def _doubled(layers: dict[str, Any], i: int, x: Any) -> Any:
    """The transpose of such a convolution."""
    n, height, width, _ = (cells := _layer(layers, i, _windows(_padded(x)))).shape
    pixels = cells.reshape(n, height, width, 2, -1).swapaxes(2, 3)
    return pixels.reshape(n, 2 * height, 2 * width, -1)[:, 1:-1, 1:-1]


def generate(layers: dict[str, Any], noise: Any, classes: Any, codes: Any) -> Any:
    """Flat images."""
    height, width = layers["ground"].shape
    x = jnp.hstack([noise, 4 * jax.nn.one_hot(classes, N_CLASSES), 2 * codes])
    x = _active(_layer(layers, 1, _active(_layer(layers, 0, x))))
    x = _active(_doubled(layers, 2, x.reshape(len(x), height // 4, width // 4, -1)))
    return jax.nn.sigmoid(_doubled(layers, 3, x)[..., 0] + layers["ground"]).reshape(len(x), -1)


def _judge(layers: dict[str, Any], images: Any, dropout_key: Any) -> Any:
    x = _active(_halved(layers, 1, _active(_halved(layers, 0, 2 * images[..., None]))))
    x = _active(_layer(layers, 2, x.reshape(len(x), -1)))
    return _layer(layers, 3, x * jax.random.bernoulli(dropout_key, KEPT, x.shape) / KEPT)


def _losses(generator: Any, critic: Any, real: Any, key: Any) -> tuple[Any, Any]:
    """Of the generator and of the critic, whose outputs are realness, class and codes."""
    keys = jax.random.split(key, 5)
    noise = jax.random.normal(keys[0], (BATCH, N_NOISE))
    classes = jax.random.randint(keys[1], (BATCH,), 0, N_CLASSES)
    codes = jax.random.uniform(keys[2], (BATCH, N_CODES), minval=-1)
    fake = generate(generator, noise, classes, codes).reshape(real.shape)
    on_fake = _judge(critic, fake, keys[3])
    on_real = _judge(critic, real, keys[4])
    information = optax.softmax_cross_entropy_with_integer_labels(on_fake[:, 1:-N_CODES], classes)
    information += CODE_WEIGHT * jnp.mean((on_fake[:, -N_CODES:] - codes) ** 2, axis=1)
    fooled = jax.nn.softplus(-on_fake[:, 0])
    caught = jax.nn.softplus(on_fake[:, 0]) + optax.sigmoid_binary_cross_entropy(on_real[:, 0], 0.9)
    return jnp.mean(fooled + information), jnp.mean(caught + information)


def train(images: np.ndarray, n_steps: int, seed: int) -> Arrays:
    """The generator's layers, averaged over its last steps."""
    if images.ndim != 3 or images.shape[1] % 4 or images.shape[2] % 4:
        raise ValueError("InfoGAN needs grey images whose sides are multiples of 4")
    rng = np.random.default_rng(seed)
    key = jax.random.key(seed)
    first, second, key = jax.random.split(key, 3)
    units, deep, shallow = HIDDEN
    flat = deep * images[0].size // 16
    generator = _layers(
        first,
        (N_NOISE + N_CLASSES + N_CODES, units),
        (units, flat),
        (4 * deep, 4 * shallow),
        (4 * shallow, 4),
    )
    generator["ground"] = jax.scipy.special.logit(images.mean(axis=0).clip(0.01, 0.99))
    critic = _layers(
        second, (16, shallow), (16 * shallow, deep), (flat, units), (units, 1 + N_CLASSES + N_CODES)
    )
    networks = (generator, critic)
    adam = optax.adam(LEARNING_RATE, b1=0.5)

    @jax.jit
    def step(networks: Any, moments: Any, average: Any, real: Any, index: int) -> Any:
        batch = (real, jax.random.fold_in(key, index))
        gradients = (
            jax.grad(lambda own: _losses(own, networks[1], *batch)[0])(networks[0]),
            jax.grad(lambda own: _losses(networks[0], own, *batch)[1])(networks[1]),
        )
        updates, moments = adam.update(gradients, moments)
        networks = optax.apply_updates(networks, updates)
        return networks, moments, optax.incremental_update(networks[0], average, AVERAGING)

    state = (networks, adam.init(networks), generator)
    for index in trange(n_steps, desc=f"InfoGAN {seed}", mininterval=5):
        state = step(*state, images[rng.integers(len(images), size=BATCH)], index)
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
