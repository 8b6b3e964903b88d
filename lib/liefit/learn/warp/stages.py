"""The stages of a warp fit, which match those of `linear.stages`."""

import logging
import math
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
from tqdm import tqdm

from liefit.backend import to_device, to_numpy
from liefit.backend.streaming import mapped, spaced, subset
from liefit.backend.threads import in_blocks
from liefit.io.items import image_axes
from liefit.io.storage import Arrays, Header
from liefit.learn.linear import stages
from liefit.learn.linear.chart import LEAST_AVERAGED
from liefit.learn.linear.planning import require_gpu_bytes
from liefit.learn.linear.span import checkpoint_of
from liefit.learn.pairs.graph import edges_of
from liefit.learn.pairs.neighbors import distinct_rows
from liefit.learn.solvers.certificate import Certificate
from liefit.learn.warp import appearance, axes, colour, coordinates, registration
from liefit.learn.warp.editor import Editor
from liefit.learn.warp.fields import Fields
from liefit.learn.warp.model import WarpModel
from liefit.learn.warp.preprocessor import Preprocessor
from liefit.learn.warp.span import fit_fields
from liefit.learn.warp.steady import steadied

SAMPLE = 500  # images from which the units, the ground and the kinds are judged
PLACED_SAMPLE = 1000  # images whose coordinates set the unit of strength
APPEARANCE_SAMPLE = 800
SAMPLE_VALUES = 2**27  # of any sample at full size
FEATURE_COPIES = 3  # as they are, normalised, and gathered
WORKING_BYTES = 2**30  # the pairs' products, and the temporaries of one block
PAIR_ROUNDS = 4  # given pairs may lie farther apart than neighbours
FEW_MOTIONS = 4  # up to so many are left as the pairs give them
log = logging.getLogger("liefit")


@dataclass(frozen=True)
class Span:
    """Fields, and the training images' coordinates along them, before the axes are chosen."""

    fields: Fields
    coordinates: np.ndarray  # (n, K)
    indices: np.ndarray  # (n_pairs, 2)
    directed: bool  # whether the pairs were given, from before to after
    certificates: dict[str, Certificate]
    steady: bool = False  # whether the motions are their own axes already

    @property
    def certificate(self) -> Certificate | None:
        return Certificate.combined(list(self.certificates.values()))

    def to_file(self) -> tuple[Arrays, Header]:
        arrays = {"fields": self.fields.values, "coordinates": self.coordinates}
        header = {
            "directed": self.directed,
            "steady": self.steady,
            "certificate": self.certificate and asdict(self.certificate),
            "certificates": {kind: asdict(part) for kind, part in self.certificates.items()},
        }
        return arrays | {"indices": self.indices}, header

    @classmethod
    def from_file(cls, arrays: Arrays, header: Header) -> "Span":
        certificates = Certificate.by_name(header["certificates"])
        return cls(
            Fields(arrays["fields"]),
            arrays["coordinates"],
            arrays["indices"],
            header["directed"],
            certificates,
            header["steady"],
        )


class Fit(stages.Fit):
    def images(self, rows: slice | np.ndarray) -> np.ndarray:
        """Return some of the training images, as (n, H, W, c)."""
        return self.items.rows[rows].reshape(-1, *image_axes(self.items.shape))

    def sample_indices(self, count: int) -> np.ndarray:
        """Choose images at random. Even spacing could fall in step with a sequence."""
        count = min(count, SAMPLE_VALUES // math.prod(self.items.shape) + 1)
        return np.sort(np.random.default_rng(0).permutation(len(self.items.rows))[:count])

    @cached_property
    def preprocessor(self) -> Preprocessor:
        if len(self.items.shape) == 1:
            raise ValueError(
                "WarpLearner needs images: pass the shape (n, h, w), or image_shape. For vectors, "
                "use TransformationLearner"
            )
        if math.prod(self.items.shape) == 1:
            raise ValueError("an image of one pixel has no shape to learn from (n_features=1)")
        sample = self.images(self.sample_indices(SAMPLE))
        settings = self.settings
        depth = self.items.bit_depth
        return Preprocessor.suited_to(sample, settings.max_side, settings.crop, depth)

    @cached_property
    def kinds(self) -> dict[str, int]:
        kinds = self.settings.kinds
        if kinds == "auto":
            sample = self.images(self.sample_indices(SAMPLE))
            kinds = self.preprocessor.kinds(sample, self.settings.n_transformations)
        channels = image_axes(self.items.shape)[2]
        if kinds.get("colour", 0) > 2 * (channels - 1):
            limit = f"{channels} channels have at most {2 * (channels - 1)}"
            limit = "grey images have none" if channels == 1 else limit
            raise ValueError(f"kinds: too many transformations of colour; {limit}")
        return {kind: count for kind, count in kinds.items() if count}

    @cached_property
    def field_kinds(self) -> dict[str, int]:
        """The kinds that are fields. Colour is none, so alone it gets a blur to place images by."""
        return {kind: n for kind, n in self.kinds.items() if kind != "colour"} or {"blur": 1}

    def casts(self, indices: np.ndarray) -> np.ndarray:
        return self.preprocessor.casts(self.images(indices), self.preprocessor.white)

    @cached_property
    def features(self) -> np.ndarray:
        preprocessor = self.preprocessor

        def work(rows: slice) -> np.ndarray:
            return preprocessor.features(self.images(rows), preprocessor.white)

        return in_blocks(work, *self.items.rows.shape)


def plan(fit: Fit) -> None:
    ground = "photographs" if fit.preprocessor.ground is None else "shapes on a plain ground"
    chosen = ", ".join(f"{count} of {kind}" for kind, count in fit.kinds.items())
    height, width = fit.preprocessor.size
    log.info("These look like %s. Learning %s, at %d × %d pixels.", ground, chosen, width, height)
    if len(fit.items.rows) < 2:
        raise ValueError("too few samples: 2 images are needed, and there is 1 sample")


def project(fit: Fit) -> None:
    sample = spaced(fit.features, coordinates.SKETCH_SAMPLE)
    fit.basis = coordinates.sketch_axes(coordinates.compared(sample))
    axes = fit.basis.T
    sketch = mapped(lambda features: coordinates.compared(features) @ axes, fit.features)
    # A product rounds each row its own way, which would hide exact duplicates.
    first, places = distinct_rows(fit.features.reshape(len(sketch), -1))
    fit.coordinates = to_device(sketch[first][places], fit.settings.device)


def solve(fit: Fit) -> None:
    settings = fit.settings
    fit.indices = stages.take_pairs(fit, 1, "midpoint")
    most = max(fit.field_kinds.values())
    if len(fit.indices) <= most:
        raise ValueError(
            f"too few samples: {len(fit.indices)} pairs of distinct images cannot determine {most} "
            "fields of one kind; lower n_transformations"
        )
    checkpoint = checkpoint_of(fit.features.reshape(len(fit.features), -1), fit.indices, settings)
    require_gpu_bytes(FEATURE_COPIES * fit.features.nbytes + WORKING_BYTES, settings.device)
    features = to_device(fit.features, settings.device)
    fields, certificates = fit_fields(features, fit.indices, fit.field_kinds, settings, checkpoint)
    features = coordinates.needed(fields, features)
    steady = None
    # Strokes have no common shape, and a few motions or given pairs are wanted as they are.
    if (
        fit.graph is not None
        and fit.kinds.get("motion", 0) > FEW_MOTIONS
        and "thickness" not in fit.kinds
    ):
        keep_leading = fit.preprocessor.ground is None  # on faces, only the first is stable
        steady = steadied(fields, features, edges_of(fit.graph), fit.indices, keep_leading)
        fields = steady or fields
    with tqdm(desc="coordinates", total=1, disable=not settings.verbose) as progress:
        if fit.graph is None:
            places = coordinates.over_edges(fields, features, fit.indices, PAIR_ROUNDS)
        else:
            places = coordinates.over_graph(fields, features, edges_of(fit.graph), settings.search)
            if "light" in fit.kinds and fit.preprocessor.ground is None:
                places = coordinates.with_light_from_mean(fields, features, places)
        progress.update()
    checkpoint.discard()
    fields = Fields(to_numpy(fields.values))
    fit.span = Span(fields, places, fit.indices, fit.graph is None, certificates, bool(steady))

    def explained(rows: np.ndarray) -> float:
        starts, ends = fit.features[fit.span.indices[spaced(rows, SAMPLE)].T]
        return registration.explained(fit.span.fields, starts, ends)

    if set(fit.kinds) != {"colour"}:
        stages.warn_of_weak_pairs(fit, fit.coordinates, explained)


def choose_axes(fit: Fit) -> None:
    span: Span = fit.span
    settings = fit.settings
    paired = np.unique(span.indices)  # a duplicate has no pair, and so no coordinates
    known = span.coordinates[paired]
    features = coordinates.needed(span.fields, fit.features)
    rng = np.random.default_rng(0)  # so that coordinates do not depend on the seed
    sample = rng.permutation(len(features))[:PLACED_SAMPLE]
    reference = None
    placed = known
    if settings.n_reference and len(paired) >= LEAST_AVERAGED:
        reference = coordinates.ReferenceSet.from_features(
            span.fields, subset(features, paired), known, settings.n_reference, rng
        )
        placed = reference.place(span.fields, features[sample])
    before, after = span.indices.T
    steps = span.coordinates[after] - span.coordinates[before]
    drift = steps.mean(axis=0) if span.directed else None
    colours = None
    centre = placed.mean(axis=0)
    if count := fit.kinds.get("colour"):
        n_casts = len(fit.sample_indices(PLACED_SAMPLE))
        casts = fit.casts(sample[:n_casts])
        images = fit.images(fit.sample_indices(SAMPLE))
        planes = fit.preprocessor.planes(images, fit.preprocessor.white)
        colours = axes.colour_axes(casts, colour.metric(planes), count)
        centre = np.r_[centre, casts.mean(axis=0)]
        if drift is not None:
            before, after = map(fit.casts, spaced(span.indices, n_casts).T)
            drift = np.r_[drift, (after - before).mean(axis=0)]
    seen = fit.features[sample[:SAMPLE]]
    chosen = axes.choose(span.fields, seen, known, placed, drift, span.steady, colours, fit.kinds)

    gains = np.zeros((len(chosen.kinds), 1, 1, 1), np.float16)  # no appearance without a reference
    if reference:
        own = slice(len(span.fields))  # colour has no appearance
        editor = Editor.around(span.fields.mixed(chosen.mixing[:, own]), fit.preprocessor)
        few = sample[: len(fit.sample_indices(APPEARANCE_SAMPLE))]
        scores = (placed[: len(few)] - centre[own]) @ chosen.unmixing[own]
        size = appearance.appearance_size(editor, fit.items.shape)
        white = fit.preprocessor.white
        gains = appearance.regress_appearance(editor, fit.images(few), white, scores, scores, size)
    fit.model = WarpModel(
        preprocessor=fit.preprocessor,
        fitted=span.fields,
        axes=chosen.mixing,
        unmixing=chosen.unmixing,
        centre=centre,
        shares=chosen.shares,
        appearance=gains,
        reference=reference,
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
