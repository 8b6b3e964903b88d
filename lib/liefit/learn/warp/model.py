"""A fitted warp model, and its file."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from liefit.backend import to_device, to_numpy
from liefit.backend.threads import in_blocks
from liefit.imaging.sampling import pixel_grid
from liefit.io import storage
from liefit.io.dataset import Box
from liefit.learn.solvers.certificate import Certificate
from liefit.learn.strengths import chosen_by, renamed
from liefit.learn.warp import appearance
from liefit.learn.warp.coordinates import ReferenceSet
from liefit.learn.warp.editor import Editor
from liefit.learn.warp.fields import Fields
from liefit.learn.warp.preprocessor import Preprocessor
from liefit.learn.warp.settings import WarpSettings

FORMAT = 2
COLOUR_FORMAT = 3
ALIGNED_FORMAT = 4
STEERED = "steered"
GPU_VALUES = 2**22  # a smaller batch stays on the CPU, where a loader's forked workers can run it
MOST_UNDONE = 10  # standard deviations; an image past it is unlike any that was learned from
NO_REFERENCE = "this model keeps no reference set; fit it with a larger n_reference"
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
    aligner: Any = None  # an AlignerModel, if the fields lie on its template and not on an image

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
    def in_frame(self) -> "WarpModel":
        """The model without its aligner, for images that lie on the template already."""
        settings = self.settings.model_copy(update={"align": False})
        return replace(self, aligner=None, settings=settings)

    def within(self, window: Box) -> "WarpModel":
        """Return the model for images whose `window` lies as the training images do."""
        model = replace(self, preprocessor=self.preprocessor.within(window))
        grid = self.editor.preprocessor.within(window)
        vars(model)["editor"] = replace(self.editor, preprocessor=grid)
        return model

    def aligned_by(self, stored: tuple[dict, dict] | None) -> "WarpModel":
        """Return the model with an aligner, given the arrays and the header of that one's file."""
        if not stored:
            return self
        from liefit.align import schema  # which most edits need not wait for

        settings = self.settings.model_copy(update={"align": True})
        return replace(self, aligner=schema.from_file(*stored), settings=settings)

    def posed(self, images: Any) -> list[Any]:
        from liefit.align.posing import Posed

        return Posed.each(self.aligner, images)

    def aligned(self, images: Any) -> np.ndarray:
        """Bring (H, W, c) images into the frame of the fields, as (n, h, w, c)."""
        if not self.aligner:
            return images
        size = self.item_shape[:2]
        return np.array([pose.onto(images[i], size) for i, pose in enumerate(self.posed(images))])

    def features(self, images: np.ndarray, white: float) -> np.ndarray:
        images = self.aligned(images)
        features = self.preprocessor.features
        return in_blocks(lambda rows: features(images[rows], white), len(images), images[0].size)

    def place(self, images: np.ndarray, white: float) -> np.ndarray:
        """Return the (n, K) coordinates of (n, H, W, c) images."""
        if self.reference is None:
            raise ValueError(NO_REFERENCE)
        images = self.aligned(images)
        places = self.reference.place(self.fitted, self.in_frame.features(images, white))
        return (np.c_[places, self.casts(images, white)] - self.centre) @ self.unmixing

    def casts(self, images: np.ndarray, white: float) -> np.ndarray:
        """Return the coordinates of colour, for images that lie in the frame of the fields."""
        if not self.has_colour:
            return np.empty((len(images), 0), np.float32)
        return self.preprocessor.casts(images, white)

    def undoing(
        self, images: np.ndarray, white: float, only: Sequence[object] | None
    ) -> np.ndarray:
        """Return (n, K) strengths that bring the learned factors, or `only`, to the average."""
        return self.back_from(self.place(images, white), only)

    def back_from(self, places: np.ndarray, only: Sequence[object] | None) -> np.ndarray:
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
        if self.aligner:
            return self._move_in_place(images, white, strengths, look, clip, seen)
        amounts = strengths * (self.steered if look is None else look)
        if adding := amounts.any():
            placed = self.place(images if seen is None else seen, white).astype(np.float32)
            placed *= ~self.steered
        dtype = np.float64 if images.dtype == np.float64 else np.float32
        device = device if images.size > GPU_VALUES else "cpu"

        def work(rows: slice) -> np.ndarray:
            gains = None
            if adding:
                where = (placed[rows], strengths[rows])
                gains = appearance.gains(self.editor, self.appearance, amounts[rows], *where)
            block = to_device(images[rows].astype(dtype, copy=False), device)
            judged = (images if seen is None else seen)[rows]  # which is on the host already
            return to_numpy(self.editor.move(block, strengths[rows], white, gains, clip, judged))

        return in_blocks(work, len(images), images[0].size)

    def _move_in_place(
        self,
        images: np.ndarray,
        white: float,
        strengths: np.ndarray,
        look: bool | None,
        clip: bool,
        seen: np.ndarray | None,
    ) -> np.ndarray:
        colourless = replace(self.in_frame)  # colour is for the whole image, not the frame alone
        vars(colourless)["editor"] = replace(self.editor, tints=None)

        def one(index: int, pose: Any) -> np.ndarray:
            judged = None if seen is None else pose.onto(seen[index], pose.size)[None]
            move = partial(
                colourless.move,
                white=white,
                strengths=strengths[[index]],
                look=look,
                clip=clip,
                seen=judged,
            )
            floats = images[[index]].astype(np.result_type(images, np.float32))
            tinted = self.editor.tinted(floats, strengths[[index]], white, clip)[0]
            moved = pose.changed(tinted, lambda image: move(image[None])[0])
            return moved.clip(0, max(white, images[index].max())) if clip else moved

        poses = self.posed(images if seen is None else seen)
        return np.array([one(index, pose) for index, pose in enumerate(poses)])

    def sources(self, images: np.ndarray, strengths: np.ndarray) -> np.ndarray:
        """For a model that aligns, return the (n, 2, H, W) places that pixels are read from."""
        grid = np.moveaxis(pixel_grid(*images.shape[1:3]), 0, 2)

        def one(amounts: np.ndarray, pose: Any) -> np.ndarray:
            shifts = self.editor.shifts(amounts[None], pose.size)[0]
            turned = np.moveaxis(shifts, 0, 2) @ pose.matrix(pose.size)[:2, :2].T.astype(np.float32)
            return np.moveaxis(pose.changed(grid, lambda places: places + turned), 2, 0)

        return np.array(list(map(one, strengths.astype(np.float32), self.posed(images))))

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
            "lens": asdict(self.preprocessor),
            "certificates": {kind: asdict(part) for kind, part in self.certificates.items()},
        }
        if self.aligner:
            from liefit.align import schema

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
            settings=WarpSettings.parse(header["settings"]),
            **stored | {name: header[name] for name in PLAIN},
        ).aligned_by(header.get("aligner") and (arrays, header["aligner"]))
