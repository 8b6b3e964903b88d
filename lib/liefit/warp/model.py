"""A fitted warp model, and its file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

import numpy as np

from liefit.backend import to_device, to_numpy
from liefit.backend.threads import in_blocks
from liefit.data import storage
from liefit.solvers.certificate import Certificate
from liefit.warp import looks
from liefit.warp.coordinates import Atlas
from liefit.warp.editor import Editor
from liefit.warp.fields import Fields
from liefit.warp.names import index_of
from liefit.warp.settings import WarpSettings
from liefit.warp.views import Lens

FORMAT = 2
STEERED = "steered"
GPU_VALUES = 2**22  # a smaller batch stays on the CPU, where a loader's forked workers can run it
MOST_UNDONE = 10  # deviations; a coordinate past it is of an image unlike any that was learned from
ARRAYS = ("axes", "reading", "centre", "shares", "looks")
PLAIN = ("kinds", "names", "recall", "provenance", "preparation")  # as JSON gives them back


@dataclass(frozen=True)
class WarpModel:
    """Views are aligned along B fitted fields. Each of the K transformations is a mix of those."""

    lens: Lens
    fitted: Fields
    axes: np.ndarray  # (K, B): strengths @ axes are strengths along the fitted fields
    reading: np.ndarray  # (B, K): (z - centre) @ reading are the coordinates
    centre: np.ndarray  # (B,)
    shares: np.ndarray  # (K,)
    looks: np.ndarray  # (K, c, h, w), on the editor's box
    atlas: Atlas | None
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
        return Editor.around(self.fitted.mixed(self.axes), self.lens)

    @property
    def steered(self) -> np.ndarray:
        return np.array(self.kinds) == STEERED

    def views(self, images: np.ndarray, white: float) -> np.ndarray:
        return in_blocks(
            lambda rows: self.lens.views(images[rows], white), len(images), images[0].size
        )

    def place(self, images: np.ndarray, white: float) -> np.ndarray:
        """(n, K) coordinates of (n, H, W, c) images."""
        if self.atlas is None:
            raise ValueError("this model keeps no atlas; fit it with a larger n_reference")
        return (
            self.atlas.place(self.fitted, self.views(images, white)) - self.centre
        ) @ self.reading

    def undoing(
        self, images: np.ndarray, white: float, only: Sequence[object] | None
    ) -> np.ndarray:
        """(n, K) strengths that bring the learned factors, or those named, to the average."""
        chosen = ~self.steered
        if only is not None:
            chosen = np.isin(np.arange(len(chosen)), [index_of(key, self.names) for key in only])
        return np.clip(-self.place(images, white) * chosen, -MOST_UNDONE, MOST_UNDONE)

    def move(
        self, images: np.ndarray, white: float, strengths: np.ndarray, look: bool | None = None,
        clip: bool = True, device: str = "cpu", seen: np.ndarray | None = None,
    ) -> np.ndarray:  # fmt: skip
        """(n, H, W, c) images, as floats. `look=None` wears the looks of the steered ones only."""
        strengths = strengths.astype(np.float32)
        amounts = strengths * (self.steered if look is None else look)
        if wearing := amounts.any():
            own = (self.place(images if seen is None else seen, white) * ~self.steered).astype(
                np.float32
            )
        dtype = np.float64 if images.dtype == np.float64 else np.float32
        device = device if images.size > GPU_VALUES else "cpu"

        def work(rows: slice) -> np.ndarray:
            gains = None
            if wearing:
                gains = looks.worn(
                    self.editor, self.looks, amounts[rows], own[rows], strengths[rows]
                )
            block = to_device(images[rows].astype(dtype, copy=False), device)
            return self.editor.move(
                block, strengths[rows], white, gains, clip, None if seen is None else seen[rows]
            )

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
        look = looks.regress_looks(
            self.editor, images, white, placed, labels[:, None], self.looks.shape[2:]
        )
        return replace(
            self,
            axes=np.vstack([self.axes, direction @ self.axes]),
            reading=np.column_stack([self.reading, self.reading @ weights]),
            shares=np.append(self.shares, 0),
            looks=np.concatenate([self.looks, look]),
            kinds=[*self.kinds, STEERED],
            names=[*self.names, name],
            ends=[*self.ends, ends],
        )

    def save(self, path: storage.PathLike) -> None:
        arrays = {name: getattr(self, name) for name in ARRAYS} | {"fields": self.fitted.values}
        arrays |= storage.prefixed("atlas", vars(self.atlas) if self.atlas else {})
        header = {name: getattr(self, name) for name in (*PLAIN, "ends", "item_shape")} | {
            "format": FORMAT,
            "class": "WarpLearner",
            "settings": self.settings.model_dump(exclude={"checkpoint"}),
            "lens": asdict(self.lens),
            "certificates": {kind: asdict(own) for kind, own in self.certificates.items()},
        }
        storage.write(path, arrays, header, compress=True)

    @classmethod
    def from_file(cls, arrays: storage.Arrays, header: storage.Header) -> "WarpModel":
        lens = {key: tuple(v) if isinstance(v, list) else v for key, v in header["lens"].items()}
        stored: storage.Header = {**arrays, **header}
        atlas = storage.section("atlas", arrays)
        return cls(
            lens=Lens(**lens),  # type: ignore[arg-type]
            fitted=Fields(arrays["fields"]),
            atlas=Atlas(**atlas) if atlas else None,
            ends=[(low, high) for low, high in header["ends"]],
            item_shape=tuple(header["item_shape"]),
            certificates={kind: Certificate(**own) for kind, own in header["certificates"].items()},
            settings=WarpSettings.parse(header["settings"]),
            **{name: stored[name] for name in (*ARRAYS, *PLAIN)},
        )
