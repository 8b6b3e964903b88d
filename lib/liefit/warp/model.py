"""A fitted warp model, and its file."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from liefit.backend import to_device, to_numpy
from liefit.backend.threads import in_blocks
from liefit.data import storage
from liefit.model.strengths import index_of, renamed
from liefit.moved import renamed_attributes
from liefit.solvers.certificate import Certificate
from liefit.warp import appearance
from liefit.warp.coordinates import ReferenceSet
from liefit.warp.editor import Editor
from liefit.warp.fields import Fields
from liefit.warp.preprocessor import Preprocessor
from liefit.warp.settings import WarpSettings

FORMAT = 2
STEERED = "steered"
GPU_VALUES = 2**22  # a smaller batch stays on the CPU, where a loader's forked workers can run it
MOST_UNDONE = 10  # deviations; a coordinate past it is of an image unlike any that was learned from
# Each attribute's key in the file.
ARRAYS = {name: name for name in ("axes", "centre", "shares")}
ARRAYS |= {"unmixing": "reading", "appearance": "looks"}
REFERENCE = ("atlas.landmarks", "atlas.coordinates", "atlas.templates")
PLAIN = ("kinds", "names", "recall", "provenance", "preparation")  # as JSON gives them back


@renamed_attributes(
    lens="preprocessor", atlas="reference", reading="unmixing", looks="appearance", views="features"
)
@dataclass(frozen=True)
class WarpModel:
    """Images are registered along B fitted fields. Each of the K transformations mixes those."""

    family: ClassVar[str] = "warp"

    preprocessor: Preprocessor
    fitted: Fields
    axes: np.ndarray  # (K, B): strengths @ axes are strengths along the fitted fields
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

    @cached_property
    def editor(self) -> Editor:
        return Editor.around(self.fitted.mixed(self.axes), self.preprocessor)

    @property
    def steered(self) -> np.ndarray:
        return np.array(self.kinds) == STEERED

    @property
    def certificate(self) -> Certificate | None:
        return Certificate.of_all(list(self.certificates.values()))

    @property
    def bit_depth(self) -> int | None:
        return (self.preparation or {}).get("bit_depth")

    def white_of(self, images: np.ndarray) -> float:
        return self.preprocessor.white_of(images, self.bit_depth)

    def named(self, names: Mapping[Any, str]) -> "WarpModel":
        return replace(self, names=renamed(self.names, names))

    def features(self, images: np.ndarray, white: float) -> np.ndarray:
        of = self.preprocessor.features
        return in_blocks(lambda rows: of(images[rows], white), len(images), images[0].size)

    def place(self, images: np.ndarray, white: float) -> np.ndarray:
        """(n, K) coordinates of (n, H, W, c) images."""
        if self.reference is None:
            raise ValueError("this model keeps no reference set; fit it with a larger n_reference")
        places = self.reference.place(self.fitted, self.features(images, white))
        return (places - self.centre) @ self.unmixing

    def undoing(
        self, images: np.ndarray, white: float, only: Sequence[object] | None
    ) -> np.ndarray:
        """(n, K) strengths that bring the learned factors, or those named, to the average."""
        chosen = ~self.steered
        if only is not None:
            chosen = np.isin(np.arange(len(chosen)), [index_of(key, self.names) for key in only])
        return np.clip(-self.place(images, white) * chosen, -MOST_UNDONE, MOST_UNDONE)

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
        """(n, H, W, c) images, as floats. By default only steered ones add their appearance."""
        strengths = strengths.astype(np.float32)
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
            judged = None if seen is None else seen[rows]
            return self.editor.move(block, strengths[rows], white, gains, clip, judged)

        return to_numpy(in_blocks(work, len(images), images[0].size))

    def steered_by(
        self, images: np.ndarray, white: float, labels: np.ndarray, name: str, ends: tuple[str, str]
    ) -> "WarpModel":
        """With one more transformation, whose unit is a deviation of the (n,) numeric `labels`."""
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
        arrays = {key: getattr(self, name) for name, key in ARRAYS.items()}
        arrays["fields"] = self.fitted.values
        if self.reference:
            arrays |= dict(zip(REFERENCE, astuple(self.reference), strict=True))
        header = {name: getattr(self, name) for name in (*PLAIN, "ends", "item_shape")} | {
            "format": FORMAT,
            "class": "WarpLearner",
            "settings": self.settings.model_dump(exclude={"checkpoint"}),
            "lens": asdict(self.preprocessor),
            "certificates": {kind: asdict(found) for kind, found in self.certificates.items()},
        }
        storage.write(path, arrays, header, compress=True)

    @classmethod
    def from_file(cls, arrays: storage.Arrays, header: storage.Header) -> "WarpModel":
        given: storage.Header = {
            key: tuple(v) if isinstance(v, list) else v for key, v in header["lens"].items()
        }
        stored: storage.Header = {name: arrays[key] for name, key in ARRAYS.items()}
        reference = [arrays[key] for key in REFERENCE if key in arrays]
        return cls(
            preprocessor=Preprocessor(**given),
            fitted=Fields(arrays["fields"]),
            reference=ReferenceSet(*reference) if reference else None,
            ends=[(low, high) for low, high in header["ends"]],
            item_shape=tuple(header["item_shape"]),
            certificates=Certificate.by_name(header["certificates"]),
            settings=WarpSettings.parse(header["settings"]),
            **stored | {name: header[name] for name in PLAIN},
        )
