"""A second core for work that holds the interpreter's lock, and so gains little by threads."""

import ctypes
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from liefit.backend.threads import serial_blas, thread_count

PR_SET_PDEATHSIG = 1


@contextmanager
def meanwhile(write: Callable[[], None]) -> Iterator[None]:
    """Have a fork `write` its files while the block runs.

    Where forks are unsafe, or if it fails, they are written after the block. So an error is raised
    here, as if there were no fork. The fork ends with this process, and when the block fails.
    """
    if sys.platform != "linux" or thread_count() == 1:
        yield
        return write()
    with serial_blas():
        if not (child := os.fork()):
            try:
                ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
                write()
                os._exit(0)
            finally:
                os._exit(1)
        try:
            yield
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise
        finally:
            failed = os.waitpid(child, 0)[1]
    if failed:
        write()
