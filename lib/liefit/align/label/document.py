"""What the page edits: annotations on the disk, which the page and the proposer both change."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from liefit.align.annotate.memory import Memory
from liefit.align.images import Images
from liefit.align.settings import AlignerSettings
from liefit.io.collection import Collection

Teachers = dict[int, np.ndarray]  # what a person set, by picture


class Conflict(ValueError):
    """A change that would replace what someone has set since the page last heard."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} changed in another tab or program, so your last change was not made. The page "
            "now shows what is in the file"
        )


class Document(ABC):
    kind: str  # "points" or "masks"

    def __init__(self, path: Path, pictures: Collection) -> None:
        self.path = path
        self.pictures = pictures
        self.sizes = np.array([header.upright_size for header in pictures.headers])
        self.lock = threading.RLock()  # which each method that reads or writes the files holds
        self.revision = 0
        self.notices: list[str] = []  # about the files
        self.warnings: list[str] = []  # about the last proposals

    @abstractmethod
    def refresh(self) -> bool:
        """Take in what other programs have changed, and tell whether there was anything."""

    @abstractmethod
    def described(self) -> dict[str, Any]:
        """Return what the page shows."""

    @abstractmethod
    def change(self, changes: Any) -> None:
        """Make and save the page's changes. Each says what it replaces, or is a `Conflict`."""

    @abstractmethod
    def lacking(self) -> np.ndarray:
        """Return which annotations are neither set nor proposed."""

    @abstractmethod
    def teachers(self) -> Teachers:
        """Return what people have set, the best first; or nothing if nothing is left to propose."""

    @abstractmethod
    def propose(
        self,
        images: Images,
        teachers: Teachers,
        settings: AlignerSettings,
        memory: Memory,
        is_outdated: Callable[[], bool],
    ) -> None:
        """Propose and save all that no person has set by then."""
