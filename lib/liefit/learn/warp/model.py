"""A fitted warp model, and its file."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from liefit.align import schema
from liefit.align.frames import Frame
from liefit.align.model import AlignerModel
from liefit.backend import to_device, to_numpy
from liefit.backend.threads import in_blocks
from liefit.imaging.sampling import WHOLE, resize
from liefit.io import storage
from liefit.io.dataset import Box
from liefit.learn.solvers.certificate import Certificate
from liefit.learn.strengths import chosen_by, renamed
from liefit.learn.warp import appearance
from liefit.learn.warp.backdrop import backdrop
from liefit.learn.warp.coordinates import ReferenceSet
from liefit.learn.warp.editor import Editor
from liefit.learn.warp.fields import LIGHT, Fields
from liefit.learn.warp.outline import Outline
from liefit.learn.warp.preprocessor import Preprocessor
from liefit.learn.warp.settings import WarpSettings

FORMAT = 2
COLOUR_FORMAT = 3
ALIGNED_FORMAT = 4
STEERED = "steered"
GPU_VALUES = 2**22  # a smaller batch stays on the CPU, where a loader's forked workers can run it
MOST_UNDONE = 10  # standard deviations; an image past it is unlike any that was learned from
NO_REFERENCE = "this model keeps no reference set; fit 5 or more images with a larger n_reference"
# Each attribute's key in the file.
ARRAYS = {name: name for name in ("axes", "centre", "shares")}
ARRAYS |= {"unmixing": "reading", "appearance": "looks"}
REFERENCE = ("atlas.landmarks", "atlas.coordinates", "atlas.templates")
PLAIN = ("kinds", "names", "recall", "provenance", "preparation")  # as JSON gives them back


@dataclass(frozen=True)
class WarpModel:
    """Each of the K transformations mixes B fitted coordinates.

    Those are the strengths of the fitted fields and then, if it has colour, an image's cast.
    """

    family: ClassVar[str] = "warp"

    preprocessor: Preprocessor
    fitted: Fields
    axes: np.ndarray  # (K, B): strengths @ axes are changes of the fitted coordinates
    unmixing: np.ndarray  # (B, K): (z - centre) @ unmixing are the coordinates
    centre: np.ndarray  # (B,)
    shares: np.ndarray  # (K,)
    appearance: np.ndarray  # (K, c, h, w), on the editor's box
    reference: ReferenceSet | None
    kinds: list[str]
    names: list[str]
    ends: list[tuple[str, str]]
    item_shape: tuple[int, ...]
    certificates: dict[str, Certificate]
    settings: WarpSettings
    recall: float
    provenance: storage.Header = field(default_factory=dict)
    preparation: storage.Header | None = None
    aligner: AlignerModel | None = None  # that posed the training images; only a `Placer` uses it

    @cached_property
    def editor(self) -> Editor:
        mixing, tints = np.hsplit(self.axes, [len(self.fitted)])
        editor = Editor.around(self.fitted.mixed(mixing), self.preprocessor)
        if not self.has_colour:
            return editor
        return replace(editor, tints=tints.reshape(len(tints), 2, -1))

    @property
    def has_colour(self) -> bool:
        return len(self.centre) > len(self.fitted)

    @property
    def steered(self) -> np.ndarray:
        return np.array(self.kinds) == STEERED

    @property
    def certificate(self) -> Certificate | None:
        return Certificate.combined(list(self.certificates.values()))

    @property
    def bit_depth(self) -> int | None:
        return (self.preparation or {}).get("bit_depth")

    def white_of(self, images: np.ndarray) -> float:
        return self.preprocessor.white_of(images, self.bit_depth)

    def named(self, names: Mapping[Any, str]) -> "WarpModel":
        return replace(self, names=renamed(self.names, names))

    @cached_property
    def digest(self) -> str:
        """A hash of what the transformations do, which starts with a letter for Excel's sake."""
        parts = (self.fitted.values.tobytes(), self.axes.tobytes())
        return "m" + hashlib.sha256(b"".join(parts)).hexdigest()[:12]

    @cached_property
    def outline(self) -> Outline | None:
        """The common shape by which the thing can be found, if it is a model of photographs."""
        if self.reference is None or self.preprocessor.ground is not None:
            return None
        averages = self.reference.prototypes
        frame = Frame.covering(self.item_shape, self.preprocessor.box)
        # The last plane is the brightness, or in a model without light the local contrast.
        outline = Outline.from_averages(averages[..., -1], frame)
        return outline if outline.is_common else None

    @cached_property
    def with_margin(self) -> "WarpModel":
        """The model with fields that fade out beyond the frame, as a crop's do."""
        if self.preprocessor.box != WHOLE:
            return self
        editor = Editor.faded(self.editor.fields, self.preprocessor)
        size = appearance.appearance_size(editor, self.item_shape)
        inner = self.appearance.astype(np.float32)
        inner[..., [0, -1], :] = inner[..., [0, -1]] = 0  # or its edge would go on
        looks = resize(inner, size, editor.preprocessor.box)
        return replace(self, appearance=looks)._with(replace(editor, tints=self.editor.tints))

    def without_tints(self, chosen: np.ndarray | bool = True) -> "WarpModel":
        """Return the model with no change of colour in the (K,) `chosen` transformations."""
        if (tints := self.editor.tints) is None:
            return self
        tints = np.where(np.reshape(chosen, (-1, 1, 1)), 0, tints)
        return replace(self)._with(replace(self.editor, tints=tints))

    def _with(self, editor: Editor) -> "WarpModel":
        """Give a new model another editor than its fields would make."""
        vars(self)["editor"] = editor
        return self

    def within(self, window: Box) -> "WarpModel":
        """Return the model for images whose `window` lies as the training images do."""
        model = replace(self, preprocessor=self.preprocessor.within(window))
        grid = self.editor.preprocessor.within(window)
        return model._with(replace(self.editor, preprocessor=grid))

    def aligned_by(self, stored: tuple[dict, dict] | None) -> "WarpModel":
        """Return the model with an aligner, given the arrays and the header of that one's file."""
        if not stored:
            return self
        settings = self.settings.model_copy(update={"align": self.settings.align or True})
        return replace(self, aligner=schema.from_file(*stored), settings=settings)

    def features(self, images: np.ndarray, white: float) -> np.ndarray:
        features = self.preprocessor.features
        return in_blocks(lambda rows: features(images[rows], white), len(images), images[0].size)

    def place(self, images: np.ndarray, white: float) -> np.ndarray:
        """Return the (n, K) coordinates of (n, H, W, c) images."""
        if self.reference is None:
            raise ValueError(NO_REFERENCE)
        places = self.reference.place(self.fitted, self.features(images, white))
        return (np.c_[places, self.casts(images, white)] - self.centre) @ self.unmixing

    def casts(self, images: np.ndarray, white: float) -> np.ndarray:
        """Return the coordinates of colour, for images that lie in the frame of the fields."""
        if not self.has_colour:
            return np.empty((len(images), 0), np.float32)
        return self.preprocessor.casts(images, white)

    def likeness(self, images: np.ndarray, white: float) -> np.ndarray:
        """Return how like the training images each is, as a share of their averages' own fit."""
        if self.reference is None:
            raise ValueError(NO_REFERENCE)
        fits = self.reference.fits(self.features(images, white))
        return fits / max(self.reference.typical_fit, 1e-6)

    def back_from(self, places: np.ndarray, only: Sequence[object] | None) -> np.ndarray:
        """Return the strengths that bring the learned factors, or `only`, to the average."""
        chosen = ~self.steered if only is None else chosen_by(only, self.names, self.kinds)
        return np.clip(-places * chosen, -MOST_UNDONE, MOST_UNDONE)

    def move(
        self,
        images: np.ndarray,
        white: float,
        strengths: np.ndarray,
        look: bool | None = None,
        clip: bool = True,
        device: str = "cpu",
        seen: np.ndarray | None = None,
    ) -> np.ndarray:
        """Move (n, H, W, c) images. By default only steered moves add their appearance."""
        strengths = strengths.astype(np.float32)
        amounts = strengths * (self.steered if look is None else look)
        if adding := amounts.any():
            placed = self.place(images if seen is None else seen, white).astype(np.float32)
            placed *= ~self.steered
        dtype = np.float64 if images.dtype == np.float64 else np.float32
        device = device if images.size > GPU_VALUES else "cpu"

        editor = self.editor
        # Light or appearance that ends within the picture would be a halo on a plain background.
        is_patch = editor.fade.min() < 1 and (adding or editor.fields.acts(LIGHT, strengths))

        def work(rows: slice) -> np.ndarray:
            gains = None
            if adding:
                where = (placed[rows], strengths[rows])
                gains = appearance.gains(editor, self.appearance, amounts[rows], *where)
            block = to_device(images[rows].astype(dtype, copy=False), device)
            judged = (images if seen is None else seen)[rows]  # which is on the host already
            unlit = backdrop(judged, white, editor.preprocessor) if is_patch else None
            return to_numpy(editor.move(block, strengths[rows], white, gains, clip, judged, unlit))

        return in_blocks(work, len(images), images[0].size)

    def steered_by(
        self, images: np.ndarray, white: float, labels: np.ndarray, name: str, ends: tuple[str, str]
    ) -> "WarpModel":
        """Add a transformation whose unit is a standard deviation of the (n,) numeric `labels`."""
        placed = self.place(images, white) * ~self.steered
        centred = placed - placed.mean(axis=0)
        labels = (labels - labels.mean()) / labels.std()
        direction = labels @ centred / len(labels)
        weights = np.linalg.solve(centred.T @ centred + np.eye(len(self.kinds)), labels @ centred)
        weights /= (centred @ weights).std() or 1
        size = self.appearance.shape[2:]
        added = appearance.regress_appearance(
            self.editor, images, white, placed, labels[:, None], size
        )
        return replace(
            self,
            axes=np.vstack([self.axes, direction @ self.axes]),
            unmixing=np.column_stack([self.unmixing, self.unmixing @ weights]),
            shares=np.append(self.shares, 0),
            appearance=np.concatenate([self.appearance, added]),
            kinds=[*self.kinds, STEERED],
            names=[*self.names, name],
            ends=[*self.ends, ends],
        )

    def save(self, path: storage.PathLike) -> None:
        storage.write(path, *self.to_file(), compress=True)

    def to_file(self) -> tuple[storage.Arrays, storage.Header]:
        arrays = {key: getattr(self, name) for name, key in ARRAYS.items()}
        arrays["fields"] = self.fitted.values
        if self.reference:
            arrays |= dict(zip(REFERENCE, astuple(self.reference), strict=True))
        header = {name: getattr(self, name) for name in (*PLAIN, "ends", "item_shape")} | {
            "format": COLOUR_FORMAT if self.has_colour else FORMAT,
            "class": "WarpLearner",
            "settings": self.settings.model_dump(exclude={"checkpoint", "align"}),
            "align": self.settings.align,  # apart, so that earlier releases open the settings
            "lens": asdict(self.preprocessor),
            "certificates": {kind: asdict(part) for kind, part in self.certificates.items()},
        }
        if self.aligner:
            parts, about = schema.to_file(self.aligner)
            arrays |= parts
            header |= {"format": ALIGNED_FORMAT, "aligner": about}
        return arrays, header

    @classmethod
    def from_file(cls, arrays: storage.Arrays, header: storage.Header) -> "WarpModel":
        stored: storage.Header = {name: arrays[key] for name, key in ARRAYS.items()}
        reference = [arrays[key] for key in REFERENCE if key in arrays]
        return cls(
            preprocessor=Preprocessor.from_json(header["lens"]),
            fitted=Fields(arrays["fields"]),
            reference=ReferenceSet(*reference) if reference else None,
            ends=[(low, high) for low, high in header["ends"]],
            item_shape=tuple(header["item_shape"]),
            certificates=Certificate.by_name(header["certificates"]),
            settings=WarpSettings.parse(header["settings"] | {"align": header.get("align", False)}),
            **stored | {name: header[name] for name in PLAIN},
        ).aligned_by(header.get("aligner") and (arrays, header["aligner"]))
