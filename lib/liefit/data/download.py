"""Bring a source's files into the data folder, and check them."""

import gzip
import hashlib
import logging
import zlib
from collections.abc import Sequence
from pathlib import Path

import pooch

from liefit.data.sources import RemoteFile, Source
from liefit.data.storage import atomic

TIMEOUT_S = 20
log = logging.getLogger("liefit")


class Unreachable(OSError):
    """No mirror gave the file."""


def fetch(source: Source, data_dir: Path, mirrors: Sequence[str] | None = None) -> None:
    """Check the files that are there and download the rest. `mirrors` replace the built-in ones."""
    for file, path in zip(source.files, source.paths(data_dir), strict=True):
        if path.exists():
            if not file.may_differ:
                _verify(file, path, f"{path} (delete it to download it again)")
            continue
        own = (f"{mirror.rstrip('/')}/{source.name}/{file.name}" for mirror in mirrors or ())
        try:
            _download(file, file.urls if mirrors is None else list(own), path)
        except Unreachable as error:
            if not file.optional:
                raise
            log.warning("WARNING: going on without %s, as %s.", path, error)


def _download(file: RemoteFile, urls: Sequence[str], path: Path) -> None:
    for url in urls:
        log.info("Downloading %s", url)
        try:
            with atomic(path) as partial:
                pooch.HTTPDownloader(True, 2**20, timeout=TIMEOUT_S)(url, str(partial), None)
                with partial.open("rb") as stream:
                    # Google Drive sends its quota and sign-in pages under status 200.
                    if stream.read(256).lstrip().startswith(b"<"):
                        raise Unreachable("it sent a web page")
                _verify(file, partial, url)
                return
        except OSError as error:  # of the network, or of a folder that cannot be written
            log.info("That failed: %s", error.strerror or type(error).__name__)
    raise Unreachable(f"no mirror gave {file.name}")


def _verify(file: RemoteFile, path: Path, origin: str) -> None:
    try:
        with gzip.open(path) if file.of_content else path.open("rb") as stream:
            intact = hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256
    except (gzip.BadGzipFile, EOFError, zlib.error):
        intact = False
    if not intact:
        raise ValueError(f"{file.name} fails its checksum, from {origin}")
