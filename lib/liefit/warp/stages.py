"""The stages of `fitting.stages`, for a warp fit."""

import logging
import math
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
from tqdm import tqdm

from liefit.backend import to_device, to_numpy
from liefit.backend.streaming import mapped, spaced, subset
from liefit.backend.threads import in_blocks
from liefit.data.storage import Arrays, Header
from liefit.fitting import stages
from liefit.fitting.planning import require_gpu_bytes
from liefit.fitting.span import checkpoint_of
from liefit.pairs.neighbors import distinct_rows
from liefit.solvers.certificate import Certificate
from liefit.warp import alignment, axes, coordinates, looks
from liefit.warp.editor import Editor
from liefit.warp.fields import Fields
from liefit.warp.model import WarpModel
from liefit.warp.span import fit_fields
from liefit.warp.views import Lens

SAMPLE = 500  # images from which the units, the ground and the kinds are judged
PLACED_SAMPLE = 1000  # images whose coordinates set the unit of strength
LOOK_SAMPLE = 800
SAMPLE_VALUES = 2**27  # of any sample at full size
VIEW_COPIES = 3  # as they are, normalised, and gathered
PAIR_ROUNDS = 4  # given pairs may lie farther apart than neighbours
log = logging.getLogger("liefit")


@dataclass(frozen=True)
class Span:
    """Fields, and the training images' coordinates along them, before the axes are chosen."""

    fields: Fields
    coordinates: np.ndarray  # (n, K)
    indices: np.ndarray  # (n_pairs, 2)
    directed: bool  # whether the pairs were given, from before to after
    certificates: dict[str, Certificate]

    @property
    def certificate(self) -> Certificate | None:
        return Certificate.of_all(list(self.certificates.values()))

    def to_file(self) -> tuple[Arrays, Header]:
        arrays = {"fields": self.fields.values, "coordinates": self.coordinates}
        header = {
            "directed": self.directed,
            "certificate": self.certificate and asdict(self.certificate),
            "certificates": {kind: asdict(own) for kind, own in self.certificates.items()},
        }
        return arrays | {"indices": self.indices}, header

    @classmethod
    def from_file(cls, arrays: Arrays, header: Header) -> "Span":
        certificates = {kind: Certificate(**own) for kind, own in header["certificates"].items()}
        found = (Fields(arrays["fields"]), arrays["coordinates"], arrays["indices"])
        return cls(*found, header["directed"], certificates)


class Fit(stages.Fit):
    def images(self, rows: slice | np.ndarray) -> np.ndarray:
        """(n, H, W, c)."""
        return self.items.rows[rows].reshape(-1, *(*self.items.shape, 1)[:3])

    def some(self, count: int) -> np.ndarray:
        """The indices of a sample. It is not evenly spaced, which a sequence could beat with."""
        count = min(count, SAMPLE_VALUES // math.prod(self.items.shape) + 1)
        return np.sort(np.random.default_rng(0).permutation(len(self.items.rows))[:count])

    @cached_property
    def lens(self) -> Lens:
        if len(self.items.shape) == 1:
            raise ValueError(
                "WarpLearner needs images: pass the shape (n, h, w), or image_shape. For vectors, "
                "use TransformationLearner"
            )
        if math.prod(self.items.shape) == 1:
            raise ValueError("an image of one pixel has no shape to learn from (n_features=1)")
        return Lens.suited_to(
            self.images(self.some(SAMPLE)), self.settings.max_side, self.settings.crop
        )

    @cached_property
    def kinds(self) -> dict[str, int]:
        kinds = self.settings.kinds
        if kinds == "auto":
            kinds = self.lens.kinds(self.images(self.some(SAMPLE)), self.settings.n_transformations)
        return {kind: count for kind, count in kinds.items() if count}

    @cached_property
    def views(self) -> np.ndarray:
        lens = self.lens
        return in_blocks(
            lambda rows: lens.views(self.images(rows), lens.white), *self.items.rows.shape
        )


def plan(fit: Fit) -> None:
    ground = "photographs" if fit.lens.ground is None else "shapes on a plain ground"
    chosen = ", ".join(f"{count} of {kind}" for kind, count in fit.kinds.items())
    log.info(
        "These look like %s. Learning %s, at %d × %d pixels.", ground, chosen, *fit.lens.size[::-1]
    )
    if len(fit.items.rows) < 2:
        raise ValueError("too few samples: 2 images are needed, and there is 1 sample")


def project(fit: Fit) -> None:
    fit.basis = coordinates.sketch_axes(
        coordinates.compared(spaced(fit.views, coordinates.SKETCH_SAMPLE))
    )
    axes = fit.basis.T
    sketch = mapped(lambda views: coordinates.compared(views) @ axes, fit.views)
    # A product rounds each row its own way, which would hide exact duplicates.
    first, places = distinct_rows(fit.views.reshape(len(sketch), -1))
    fit.coordinates = to_device(sketch[first][places], fit.settings.device)


def solve(fit: Fit) -> None:
    settings = fit.settings
    fit.indices = stages.take_pairs(fit, 1, "midpoint")
    most = max(fit.kinds.values())
    if len(fit.indices) <= most:
        raise ValueError(
            f"too few samples: {len(fit.indices)} pairs of distinct images cannot determine {most} "
            "fields of one kind; lower n_transformations"
        )
    checkpoint = checkpoint_of(fit.views.reshape(len(fit.views), -1), fit.indices, settings)
    require_gpu_bytes(VIEW_COPIES * fit.views.nbytes, settings.device)
    views = to_device(fit.views, settings.device)
    fields, certificates = fit_fields(views, fit.indices, fit.kinds, settings, checkpoint)
    views = coordinates.needed(fields, views)
    with tqdm(desc="coordinates", total=1, disable=not settings.verbose) as progress:
        if fit.graph is None:
            found = coordinates.over_edges(fields, views, fit.indices, PAIR_ROUNDS)
        else:
            found = coordinates.over_graph(
                fields, views, coordinates.edges_of(fit.graph), settings.search
            )
        progress.update()
    checkpoint.discard()
    fit.span = Span(
        Fields(to_numpy(fields.values)), found, fit.indices, fit.graph is None, certificates
    )

    def explained(rows: np.ndarray) -> float:
        starts, ends = fit.views[fit.span.indices[spaced(rows, SAMPLE)].T]
        return alignment.explained(fit.span.fields, starts, ends)

    stages.warn_of_doubts(fit, fit.coordinates, explained)


def choose_axes(fit: Fit) -> None:
    span: Span = fit.span
    settings = fit.settings
    paired = np.unique(span.indices)  # a duplicate has no pair, and so no coordinates
    known = span.coordinates[paired]
    views = coordinates.needed(span.fields, fit.views)
    rng = np.random.default_rng(settings.random_state)
    sample = rng.permutation(len(views))[:PLACED_SAMPLE]
    atlas = None
    placed = known
    if settings.n_reference:
        atlas = coordinates.Atlas.of(
            span.fields, subset(views, paired), known, settings.n_reference, rng
        )
        placed = atlas.place(span.fields, views[sample])
    before, after = span.indices.T
    drift = (
        (span.coordinates[after] - span.coordinates[before]).mean(axis=0) if span.directed else None
    )
    chosen = axes.choose(span.fields, fit.views[sample[:SAMPLE]], known, placed, drift)

    reading = np.linalg.inv(chosen.mixing)
    centre = placed.mean(axis=0)
    worn = np.zeros((len(reading), 1, 1, 1), np.float16)  # a look cannot be placed with no atlas
    if atlas:
        editor = Editor.around(span.fields.mixed(chosen.mixing), fit.lens)
        few = sample[: len(fit.some(LOOK_SAMPLE))]
        own = (placed[: len(few)] - centre) @ reading
        size = looks.look_size(editor, fit.items.shape)
        worn = looks.regress_looks(editor, fit.images(few), fit.lens.white, own, own, size)
    fit.model = WarpModel(
        lens=fit.lens,
        fitted=span.fields,
        axes=chosen.mixing,
        reading=reading,
        centre=centre,
        shares=chosen.shares,
        looks=worn,
        atlas=atlas,
        kinds=chosen.kinds,
        names=[str(name) for name in chosen.names],
        ends=[(name.low, name.high) for name in chosen.names],
        item_shape=fit.items.shape,
        certificates=span.certificates,
        settings=settings,
        recall=fit.recall,
    )


STAGES: stages.Stages = {
    "plan": plan,
    "projection": project,
    "neighbours": stages.connect,
    "solver": solve,
    "disentangling": choose_axes,
}
