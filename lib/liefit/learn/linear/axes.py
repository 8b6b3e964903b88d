"""From a span of generators to the model: each one's direction, place, size and sign."""

import warnings

import numpy as np

from liefit.backend import Array, blocks, squared_norms
from liefit.backend.streaming import HELD_VALUES, row_mean, spaced
from liefit.io.items import Items
from liefit.learn.linear import disentangle
from liefit.learn.linear.chart import LEAST_AVERAGED
from liefit.learn.linear.generators import Generators
from liefit.learn.linear.model import Model
from liefit.learn.linear.settings import Settings
from liefit.learn.linear.span import Span
from liefit.learn.pairs.neighbors import distinct_rows

STRENGTH_UNIT = 0.2  # of the items' root mean square distance from their mean
MOMENT_SAMPLE = 4000  # items, for the tangents' Gram matrix
SIGN_SAMPLE = 500
REFERENCE_VALUES = 2**23  # of the items that are averaged for `transform`
IDLE_SHARE = 1e-6


def finish(span: Span, items: Items, settings: Settings, recall: float = 1.0) -> Model:
    rows = items.working_rows
    sample = spaced(rows, min(MOMENT_SAMPLE, HELD_VALUES // rows.shape[1] + 1))
    few = spaced(sample, SIGN_SAMPLE)
    gram = _tangent_gram(span.generators, sample)

    mixing = np.eye(len(gram))
    if settings.disentangle:
        mixing = disentangle.METHODS[settings.disentangle](span.usage, gram)
    lengths = np.sqrt(np.maximum(np.diag(mixing @ gram @ mixing.T), 1e-300))
    order, shares = _ranked(np.var(span.usage.votes @ np.linalg.inv(mixing), axis=0) * lengths**2)
    sizes = np.where(lengths > 1e-100, STRENGTH_UNIT * _spread(rows) / lengths, 0)
    generators = _brightening(span.generators.mixed((sizes[:, None] * mixing)[order]), few)

    reference = _reference_items(rows, settings.n_reference)
    rates = generators.rates(few)
    limits = items.value_range
    certificate = span.certificate
    return Model(
        generators, rates, shares, items.shape, limits, certificate, settings, reference, recall
    )


def _tangent_gram(generators: Generators, sample: np.ndarray) -> np.ndarray:
    """Return the (K, K) matrix of the means of ⟨A_k x, A_l x⟩."""
    count = len(generators)
    gram = np.zeros((count, count))
    for block in generators.blocks(sample):
        flat = generators.projected_tangents(sample[block]).swapaxes(0, 1).reshape(count, -1)
        gram += flat.astype(float) @ flat.T / len(sample)
    return gram


def _ranked(explained: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Order the generators by the variation that they explain, and give each one's share."""
    order = np.argsort(-explained, kind="stable")
    shares = explained[order] / (explained.sum() or 1.0)
    if n_idle := int(np.sum(shares < IDLE_SHARE)):
        message = f"{n_idle} of the transformations explain nothing here; lower n_transformations."
        warnings.warn(message, stacklevel=3)
    return order, shares


def _spread(rows: Array) -> float:
    """Return the items' root mean square distance from their mean."""
    mean = row_mean(rows)
    squares = sum(squared_norms(rows[part] - mean).sum(dtype=float) for part in blocks(*rows.shape))
    return np.sqrt(squares / len(rows))


def _brightening(generators: Generators, sample: np.ndarray) -> Generators:
    """Choose each sign so that the generator brightens an item where it acts most."""
    tangents = (generators.tangents(sample[b]).astype(float) for b in generators.blocks(sample))
    cubes = sum(np.einsum("nkd,nkd,nkd->k", part, part, part) for part in tangents)
    return generators.mixed(np.diag(np.where(cubes < 0, -1.0, 1.0)))


def _reference_items(rows: Array, n_reference: int) -> np.ndarray | None:
    """Choose the items to average. They are distinct, since the mean of copies is the item."""
    if not n_reference:
        return None
    count = max(LEAST_AVERAGED, min(n_reference, REFERENCE_VALUES // rows.shape[1]))
    items = rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(int)]
    distinct = distinct_rows(items)[0]
    return items[distinct] if len(distinct) >= LEAST_AVERAGED else None
