"""Small convolutional networks on JAX. A convolution is one matrix product, as suits a CPU."""

from typing import Any

import jax
import jax.numpy as jnp

Layers = dict[str, Any]


def initial(key: Any, *shapes: tuple[int, int]) -> Layers:
    layers = {}
    for i, shape in enumerate(shapes):
        layers[f"w{i}"] = jax.random.normal(jax.random.fold_in(key, i), shape) / shape[0] ** 0.5
        layers[f"b{i}"] = jnp.zeros(shape[1])
    return layers


def dense(layers: Layers, i: int, x: Any) -> Any:
    return _product(x, layers[f"w{i}"]) + layers[f"b{i}"]


@jax.custom_vjp
def _product(x: Any, weights: Any) -> Any:
    return x @ weights


def _product_gradients(given: tuple[Any, Any], pull: Any) -> tuple[Any, Any]:
    """Write the transpose out, since XLA has a fast kernel only for plain products."""
    x, weights = given
    columns = jax.lax.optimization_barrier(x.reshape(-1, len(weights)).T)
    return pull @ weights.T, columns @ pull.reshape(-1, weights.shape[1])


_product.defvjp(lambda *given: (_product(*given), given), _product_gradients)


def active(x: Any) -> Any:
    return jax.nn.leaky_relu(x, 0.2)


def halved(layers: Layers, i: int, x: Any) -> Any:
    """Apply a 4 × 4 convolution of stride 2 to (n, h, w, c)."""
    n, height, width, channels = (x := _padded(x)).shape
    cells = x.reshape(n, height // 2, 2, width // 2, 2 * channels).swapaxes(2, 3)
    return dense(layers, i, _windows(cells.reshape(*cells.shape[:3], -1)))


def doubled(layers: Layers, i: int, x: Any) -> Any:
    """Apply the transpose of such a convolution."""
    n, height, width, _ = (cells := dense(layers, i, _windows(_padded(x)))).shape
    pixels = cells.reshape(n, height, width, 2, -1).swapaxes(2, 3)
    return pixels.reshape(n, 2 * height, 2 * width, -1)[:, 1:-1, 1:-1]


def reader_layers(
    key: Any, shape: tuple[int, ...], sizes: tuple[int, int, int], n_outputs: int
) -> Layers:
    """Make the layers of `read`. `sizes` are its dense units, and its channels at two scales."""
    if len(shape) != 2 or shape[0] % 4 or shape[1] % 4:
        raise ValueError("the networks need grey images whose sides are multiples of 4")
    units, deep, shallow = sizes
    flat = deep * shape[0] * shape[1] // 16
    return initial(key, (16, shallow), (16 * shallow, deep), (flat, units), (units, n_outputs))


def read(layers: Layers, images: Any, dropout: Any = 1.0) -> Any:
    """Apply two convolutions and two dense layers to (n, h, w). `dropout` scales the units."""
    x = active(halved(layers, 1, active(halved(layers, 0, 2 * images[..., None]))))
    x = active(dense(layers, 2, x.reshape(len(x), -1)))
    return dense(layers, 3, x * dropout)


def _windows(x: Any) -> Any:
    return jnp.concatenate([x[:, 1:, 1:], x[:, 1:, :-1], x[:, :-1, 1:], x[:, :-1, :-1]], axis=3)


def _padded(x: Any) -> Any:
    return jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
