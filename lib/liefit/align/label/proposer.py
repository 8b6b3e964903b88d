"""Makes proposals in the background, again and again, so that the page never waits for them."""

import threading
import time
from concurrent.futures import CancelledError
from functools import cached_property

from liefit.align.annotate.memory import Memory
from liefit.align.describing import Viewer, network_describer
from liefit.align.images import Images
from liefit.align.label.document import Document
from liefit.align.settings import AlignerSettings
from liefit.imaging.weights import Unavailable, fallback_notice
from liefit.io import cache
from liefit.io.writing import cause_of

PAUSE = 0.2  # seconds, in which a run of small changes becomes one


class Proposer:
    def __init__(self, document: Document, settings: AlignerSettings) -> None:
        self.document = document
        self.settings = settings
        self.notices: list[str] = []
        self.failure: str | None = None
        self._progress: dict[str, str | int] | None = None
        self._memory = Memory()
        self._learned = ""  # the key of the last round
        self._asked = threading.Event()
        self._closing = False
        self._starting = threading.Lock()

    @property
    def progress(self) -> dict[str, str | int] | None:
        """The task, with the parts that are done and their total; or None at rest."""
        return self._progress or ({"task": "Proposing"} if self._asked.is_set() else None)

    def start(self) -> None:
        if self._starting.acquire(blocking=False):
            self._progress = {"task": "Reading"}
            threading.Thread(target=self._run, daemon=True).start()

    def ask(self) -> None:
        self._asked.set()

    def close(self) -> None:
        self._closing = True
        self._asked.set()

    def propose(self) -> None:
        """Do one round, unless it would learn from the same as the last and fill no new gap."""
        teachers = self.document.teachers()

        def key() -> str:
            return cache.key_of(str(list(teachers)), *teachers.values(), self.document.lacking())

        if teachers and key() != self._learned:
            self._learned = ""
            self.document.propose(
                self._images, teachers, self.settings, self._memory, self._asked.is_set
            )
        self._learned = key()

    @cached_property
    def _images(self) -> Images:
        return Images(self.document.pictures, self._watch)

    def _run(self) -> None:
        work = self._prepare
        while not self._closing:
            try:
                work()
                self.failure = None
            except CancelledError:
                return
            except Exception as error:  # the page says so, and clicking goes on
                cause = cause_of(error).replace("skip_unreadable", "--skip-unreadable")
                self.failure = f"No new proposals could be made: {cause}."
                self._memory = Memory()
            self._progress = None
            self._asked.wait()
            self._progress = {"task": "Proposing"}
            time.sleep(PAUSE)
            self._asked.clear()
            work = self.propose

    def _prepare(self) -> None:
        """Do what needs no annotation, while the first picture is being clicked."""
        images = self._images
        if self.settings.features == "edges":
            return
        self._progress = {"task": "Loading the network"}
        try:
            viewer = Viewer(images, network_describer(self.settings.weights, self.settings.device))
        except Unavailable as error:
            if self.settings.features == "pretrained":
                raise
            self.notices.append(fallback_notice(error))
            self.settings = self.settings.model_copy(update={"features": "edges"})
        else:
            viewer.describe(list(enumerate(viewer.wholes)), "Studying", lambda *_: None)

    def _watch(self, task: str, done: int, total: int) -> None:
        if self._closing:
            raise CancelledError
        self._progress = {"task": task or "Finding", "done": done, "total": total}
