"""Pictures of any sizes, each decoded when it is asked for and then let go."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TypeVar

import numpy as np

from liefit.backend.threads import for_each
from liefit.io import formats, pixels
from liefit.io.dataset import Header, NotDamaged, Picture, Preparation
from liefit.io.units import white_of_type

Result = TypeVar("Result")
log = logging.getLogger("liefit")


@dataclass(frozen=True, eq=False)
class LazyPicture:
    """An image file that has not been decoded yet, or an array that stands for one."""

    name: str
    source: Callable[[], IO[bytes]] | np.ndarray  # opens the file; or is (h, w, c)
    spelling: str = ""  # of the name on the disk, which a copy keeps

    def read_bytes(self) -> bytes:
        if isinstance(self.source, np.ndarray):
            return self.source.tobytes()
        with self.source() as stream:
            return stream.read()

    def header(self, pages: str = "auto") -> Header:
        if isinstance(self.source, np.ndarray):
            height, width, channels = self.source.shape
            return Header(height, width, channels, white_of_type(self.source.dtype))
        with self.source() as stream:
            return formats.opened(stream, pages).header

    def frames(self, pages: str = "auto") -> Iterator[Picture]:
        if isinstance(self.source, np.ndarray):
            yield Picture(self.source, None, white_of_type(self.source.dtype))
        else:
            yield from formats.pictures(self.read_bytes(), pages)

    def frame_names(self, count: int) -> list[str]:
        return [self.name] if count == 1 else [f"{self.name}#{index}" for index in range(count)]

    def decoded(self, pages: str = "auto", skip: bool = False) -> list[Picture]:
        """Return every frame; or, with `skip`, none if the file is damaged."""
        return self.attempt(lambda _: list(self.frames(pages)), skip) or []

    def attempt(self, work: Callable[["LazyPicture"], Result], skip: bool) -> Result | None:
        """Run `work`, and name this file if it fails. With `skip`, damage only gives a warning."""
        try:
            return work(self)
        except MemoryError as error:
            raise ValueError(f"cannot read {self.name}: there is not enough memory") from error
        except NotDamaged as error:
            raise ValueError(f"cannot read {self.name}: {error}") from error
        except Exception as error:  # decoders raise almost any type on damaged bytes
            reason = str(error).split(" <")[0]
            if not skip:
                raise ValueError(
                    f"cannot read {self.name}: {reason}; skip_unreadable leaves it out"
                ) from error
            log.warning("Skipping %s: %s", self.name, reason)
            return None


@dataclass(frozen=True)
class Collection:
    members: Sequence[LazyPicture]
    passed_over: Sequence[str] = ()  # the visible files beside them that are not images

    @classmethod
    def from_arrays(cls, images: Iterable[np.ndarray], names: Sequence[str] = ()) -> "Collection":
        """Take (h, w) or (h, w, c) arrays. Without `names`, they are named by their places."""
        arrays = [np.atleast_3d(np.asarray(image)) for image in images]
        names = names or list(map(str, range(len(arrays))))
        return cls([LazyPicture(name, array) for name, array in zip(names, arrays, strict=True)])

    @cached_property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    @cached_property
    def headers(self) -> list[Header]:
        """Each picture's size and turn, which are read once and without decoding it."""
        return list(self.attempt(LazyPicture.header, skip=False, threaded=False).values())

    @property
    def are_files(self) -> bool:
        return not any(isinstance(member.source, np.ndarray) for member in self.members[:1])

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, rows: Iterable[int]) -> "Collection":
        return Collection([self.members[row] for row in rows])

    def picture(self, index: int) -> Picture:
        (picture,) = self.members[index].decoded()
        if picture.values.dtype.kind == "f" and not np.isfinite(picture.values).all():
            raise ValueError(f"picture {self.names[index]} contains NaN or infinity")
        return picture

    def holds(self, index: int, path: str | os.PathLike[str]) -> bool:
        """Tell whether that picture is the file at `path`, or a copy of it."""
        return self.members[index].read_bytes() == Path(path).read_bytes()

    def shades(self, picture: Picture) -> np.ndarray:
        """Return an array's own (h, w, c) values, or a file's from 0 to 1 on a white ground."""
        if not self.are_files:
            return picture.values
        return pixels.prepared(picture, Preparation(picture.values.shape))

    def map(self, work: Callable[[int, Picture], Result], threaded: bool = True) -> list[Result]:
        """Return what `work` gives for each decoded picture, using every core."""
        return for_each(lambda index: work(index, self.picture(index)), range(len(self)), threaded)

    def attempt(
        self, work: Callable[[LazyPicture], Result], skip: bool, threaded: bool = True
    ) -> dict[LazyPicture, Result]:
        """Return what `work` gives for each member. With `skip`, a damaged one is left out."""
        results = for_each(lambda member: member.attempt(work, skip), self.members, threaded)
        pairs = zip(self.members, results, strict=True)
        return {member: result for member, result in pairs if result is not None}
