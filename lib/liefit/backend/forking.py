"""A second core for drawing, which holds the interpreter's lock and so gains nothing by threads."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from liefit.backend.threads import serial_blas, thread_count


@contextmanager
def meanwhile(write: Callable[[], None]) -> Iterator[None]:
    """Have a fork `write` its files while the block runs.

    Where forks are unsafe, or if it fails, they are written after the block. So an error is raised
    here, as if there were no fork.
    """
    if sys.platform != "linux" or thread_count() == 1:
        yield
        return write()
    with serial_blas():
        if not (child := os.fork()):
            try:
                write()
                os._exit(0)
            finally:
                os._exit(1)
        try:
            yield
        finally:
            failed = os.waitpid(child, 0)[1]
    if failed:
        write()
