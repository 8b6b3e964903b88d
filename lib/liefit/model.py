"""The last stage of a fit, and the finished model with its file."""

import warnings
from dataclasses import asdict, dataclass, field

import numpy as np

from liefit import disentangle, storage
from liefit.backend import blocks, squared_norms
from liefit.embed import Chart
from liefit.fitting import Span
from liefit.generators import Generators
from liefit.items import Items
from liefit.settings import Settings
from liefit.solvers.certificate import Certificate
from liefit.streaming import HELD_VALUES, row_mean, spaced

STRENGTH_UNIT = 0.2  # of the items' root mean square distance from their mean
MOMENT_SAMPLE = 4000
REFERENCE_VALUES = 2**23


@dataclass(frozen=True)
class Model:
    generators: Generators
    rates: np.ndarray  # (K,) the generators' norms, which set the flow's step
    shares: np.ndarray  # (K,) of the variation that the model explains
    item_shape: tuple[int, ...]
    value_range: tuple[float, float]
    certificate: Certificate | None
    settings: Settings
    chart: Chart | None  # the training items that `transform` refers to
    recall: float  # of the neighbour search
    provenance: storage.Header = field(default_factory=dict)
    preparation: storage.Header | None = None  # how files were made into items

    def save(self, path: storage.PathLike) -> None:
        arrays = self.generators.to_arrays() | {"rates": self.rates, "shares": self.shares}
        if self.chart:
            arrays |= {"chart.items": self.chart.items, "chart.coordinates": self.chart.coordinates}
        header = {
            "class": "TransformationLearner",
            "settings": self.settings.model_dump(exclude={"checkpoint"}),
            "item_shape": self.item_shape,
            "value_range": self.value_range,
            "certificate": self.certificate and asdict(self.certificate),
            "recall": self.recall,
            "provenance": self.provenance,
            "preparation": self.preparation,
        }
        storage.write(path, arrays, header, compress=True)

    @classmethod
    def from_file(cls, arrays: storage.Arrays, header: storage.Header) -> "Model":
        generators = Generators.from_arrays(arrays)
        chart = storage.section("chart", arrays)
        return cls(
            generators,
            arrays["rates"],
            arrays["shares"],
            tuple(header["item_shape"]),
            tuple(header["value_range"]),
            header["certificate"] and Certificate(**header["certificate"]),
            Settings.parse(header["settings"]),
            Chart(generators, chart["items"], chart["coordinates"]) if chart else None,
            header["recall"],
            header["provenance"],
            header["preparation"],
        )


def finish(span: Span, items: Items, settings: Settings, recall: float = 1.0) -> Model:
    """Disentangle, then fix each generator's order, size and sign.

    They are ordered by the variation that they explain. The sign makes the cubes of the tangents
    sum to a positive number: where a transformation acts most, it brightens.
    """
    rows = items.working_rows
    count = len(span.generators)
    sample = spaced(rows, min(MOMENT_SAMPLE, HELD_VALUES // rows.shape[1] + 1))
    gram = np.zeros((count, count))
    for block in span.generators.blocks(sample):
        flat = span.generators.tangents(sample[block]).transpose(1, 0, 2).reshape(count, -1)
        gram += flat.astype(float) @ flat.T / len(sample)

    mixing = np.eye(count)
    if settings.disentangle:
        mixing = disentangle.METHODS[settings.disentangle](span.usage, gram)
    lengths = np.sqrt(np.maximum(np.diag(mixing @ gram @ mixing.T), 1e-300))
    explained = np.var(span.usage.votes @ np.linalg.inv(mixing), axis=0) * lengths**2
    order = np.argsort(-explained, kind="stable")
    shares = explained[order] / (explained.sum() or 1.0)
    if n_idle := int(np.sum(shares < 1e-6)):
        message = f"{n_idle} of the transformations explain nothing here; lower n_transformations."
        warnings.warn(message, stacklevel=2)

    mean = row_mean(rows)
    spread = sum(squared_norms(rows[part] - mean).sum(dtype=float) for part in blocks(*rows.shape))
    sizes = np.where(lengths > 1e-100, STRENGTH_UNIT * np.sqrt(spread / len(rows)) / lengths, 0)
    generators = span.generators.mixed((sizes[:, None] * mixing)[order])
    few = spaced(sample, 500)
    tangents = (generators.tangents(few[block]).astype(float) for block in generators.blocks(few))
    cubes = sum(np.einsum("nkd,nkd,nkd->k", part, part, part) for part in tangents)
    generators = generators.mixed(np.diag(np.where(cubes < 0, -1.0, 1.0)))
    n_kept = min(settings.n_reference, len(rows), max(2, REFERENCE_VALUES // rows.shape[1]))
    kept = rows[np.linspace(0, len(rows) - 1, n_kept).round().astype(int)]
    return Model(
        generators,
        generators.rates(few),
        shares,
        items.shape,
        items.value_range,
        span.certificate,
        settings,
        Chart(generators, kept) if n_kept > 1 else None,
        recall,
    )
