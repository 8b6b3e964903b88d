"""Temporary files and folders that lie beside the results which they will become.

They are not made by `tempfile`, whose folders only their owner may read. On Windows a file keeps
those permissions when it is moved out.
"""

import errno
import os
import platform
import re
import shutil
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

MACHINE = f"{zlib.crc32(os.fsencode(platform.node())):08x}"
NAME = re.compile(r"\.partial-(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9})-[0-9a-f]{8}(\.\w+)?")
WEEK = 7 * 24 * 3600  # seconds


@contextmanager
def temporary_path(folder: Path, suffix: str = "") -> Iterator[Path]:
    """Give an unused name in `folder`, and afterwards delete whatever still has that name.

    The name tells which process uses it, so that a later run can delete what a killed one left.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in folder.glob(".partial-*"):
        with suppress(OSError):  # another run may be deleting it too
            if _is_abandoned(leftover):
                _delete(leftover)
    path = folder / f".partial-{MACHINE}-{os.getpid()}-{uuid.uuid4().hex[:8]}{suffix}"
    try:
        yield path
    finally:
        _delete(path)


@contextmanager
def explaining(path: Path) -> Iterator[None]:
    """Report a failure to write by the name that the user knows, and not by a temporary one."""
    try:
        yield
    except PermissionError as error:
        cause = "it is open in another program, such as Excel, or you may not write there"
        raise PermissionError(errno.EACCES, f"cannot write {path}: {cause}") from error
    except OSError as error:
        # NumPy reports a short write with no number.
        if error.errno in (errno.ENOSPC, errno.EDQUOT) or "requested and" in str(error):
            raise OSError(errno.ENOSPC, f"cannot write {path}: the disk is full") from error
        raise


def _is_abandoned(path: Path) -> bool:
    if not (owner := NAME.fullmatch(path.name)):
        return False
    if owner["machine"] == MACHINE:
        return not psutil.pid_exists(int(owner["process"]))
    # Another machine's processes cannot be seen, but no run takes a week to write its results.
    return time.time() - path.stat().st_mtime > WEEK


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
