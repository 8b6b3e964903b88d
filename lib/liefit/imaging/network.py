"""DINOv2-small (Oquab and others, 2023), a vision transformer, in array code for any device."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from liefit.backend import Array, like, namespace

PATCH = 14  # pixels along the side of what one descriptor stands for
WIDTH = 384  # numbers in a descriptor
N_HEADS = 6
# Of the colours of the pictures that it was trained on.
COLOUR_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
COLOUR_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class Network:
    def __init__(self, weights: dict[str, Array]) -> None:
        """`weights` have the names that transformers gives them, and lie on the device to use."""
        self.weights = weights

    def describe(self, pixels: np.ndarray, layers: Sequence[int]) -> Array:
        """Return the (h, w, 384 · layers) descriptors of an 8-bit RGB image of h × w patches."""
        rows, columns = pixels.shape[0] // PATCH, pixels.shape[1] // PATCH
        tokens = self._embedded(pixels, rows, columns)
        xp = namespace(tokens)
        outputs = []
        for depth in range(max(layers)):
            block = f"encoder.layer.{depth}"
            attended = self._attention(self._normalised(tokens, f"{block}.norm1"), block)
            tokens = tokens + attended * self.weights[f"{block}.layer_scale1.lambda1"]
            hidden = self._linear(self._normalised(tokens, f"{block}.norm2"), f"{block}.mlp.fc1")
            mixed = self._linear(_gelu(hidden), f"{block}.mlp.fc2")
            tokens = tokens + mixed * self.weights[f"{block}.layer_scale2.lambda1"]
            if depth + 1 in layers:
                outputs.append(self._normalised(tokens[1:, :], "layernorm"))
        return xp.reshape(xp.concat(outputs, axis=1), (rows, columns, -1))

    def _embedded(self, pixels: np.ndarray, rows: int, columns: int) -> Array:
        """Return the token of the whole image, and then one for each patch."""
        projection = self.weights["embeddings.patch_embeddings.projection.weight"]
        xp = namespace(projection)
        colours = (pixels / np.float32(255) - COLOUR_MEAN) / COLOUR_DEVIATION
        patches = colours.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3)
        patches = like(patches.reshape(rows * columns, -1), projection)
        tokens = patches @ xp.reshape(projection, (WIDTH, -1)).T
        tokens += self.weights["embeddings.patch_embeddings.projection.bias"]

        positions = self.weights["embeddings.position_embeddings"][0, ...]
        side = math.isqrt(positions.shape[0] - 1)
        trained = xp.reshape(positions[1:, :], (side, side * WIDTH))
        by_row = xp.reshape(like(_bicubic(rows, side), tokens) @ trained, (rows, side, WIDTH))
        tokens += xp.reshape(like(_bicubic(columns, side), tokens) @ by_row, (-1, WIDTH))
        whole = self.weights["embeddings.cls_token"][0, ...] + positions[:1, :]
        return xp.concat([whole, tokens])

    def _attention(self, tokens: Array, block: str) -> Array:
        xp = namespace(tokens)
        queries, keys, values = (
            self._linear(tokens, f"{block}.attention.attention.{part}")
            for part in ("query", "key", "value")
        )
        width = WIDTH // N_HEADS
        queries *= width**-0.5
        heads = []
        for start in range(0, WIDTH, width):  # one at a time, so that its scores stay in the cache
            head = slice(start, start + width)
            scores = queries[:, head] @ keys[:, head].T
            scores -= xp.max(scores, axis=1, keepdims=True)
            shares = xp.exp(scores)
            heads.append(shares @ values[:, head] / xp.sum(shares, axis=1, keepdims=True))
        return self._linear(xp.concat(heads, axis=1), f"{block}.attention.output.dense")

    def _linear(self, tokens: Array, name: str) -> Array:
        result = tokens @ self.weights[f"{name}.weight"].T
        result += self.weights[f"{name}.bias"]
        return result

    def _normalised(self, tokens: Array, name: str) -> Array:
        xp = namespace(tokens)
        centred = tokens - xp.mean(tokens, axis=1, keepdims=True)
        centred /= xp.sqrt(xp.mean(centred * centred, axis=1, keepdims=True) + 1e-6)
        centred *= self.weights[f"{name}.weight"]
        centred += self.weights[f"{name}.bias"]
        return centred


def _gelu(values: Array) -> Array:
    """By the tanh form (Hendrycks and Gimpel, 2016), since the array standard has no erf."""
    inner = values * values
    inner *= 0.044715 * math.sqrt(2 / math.pi)
    inner += math.sqrt(2 / math.pi)
    inner *= values
    result = namespace(values).tanh(inner)
    result += 1
    result *= values
    result *= 0.5
    return result


@lru_cache(maxsize=64)
def _bicubic(n_out: int, n_in: int) -> np.ndarray:
    """Return the (n_out, n_in) weights of torch's bicubic resizing, whose a is -0.75."""
    places = (np.arange(n_out)[:, None] + 0.5) * n_in / n_out - 0.5
    taps = np.floor(places).astype(int) + np.arange(-1, 3)
    distance = np.abs(taps - places)
    near = (1.25 * distance - 2.25) * distance**2 + 1
    far = -0.75 * (((distance - 5) * distance + 8) * distance - 4)
    matrix = np.zeros((n_out, n_in), np.float32)
    entries = (np.arange(n_out)[:, None], taps.clip(0, n_in - 1))
    np.add.at(matrix, entries, np.where(distance <= 1, near, far))
    return matrix
