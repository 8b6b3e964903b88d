"""Bring a source's files into the data folder, and check them."""

import errno
import gzip
import hashlib
import logging
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from liefit_workflow.data.sources import RemoteFile, Source

TIMEOUT_S = 20
ATTEMPTS = 6
PAUSE_S = 2  # longer by this after each attempt
BUSY = (429, 500, 502, 503, 504)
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
        mirrored = (f"{mirror.rstrip('/')}/{source.name}/{file.name}" for mirror in mirrors or ())
        try:
            _download(file, file.urls if mirrors is None else list(mirrored), path)
        except Unreachable as error:
            if not file.optional:
                raise
            log.warning("Going on without %s, as %s.", path, error)


def _download(file: RemoteFile, urls: Sequence[str], path: Path) -> None:
    import gdown

    path.parent.mkdir(parents=True, exist_ok=True)
    reasons = []
    for url in urls:
        log.info("Downloading %s", url)
        # Named by the mirror, so that a broken download resumes from the same bytes.
        arrived = path.with_name(f".{hashlib.sha256(url.encode()).hexdigest()[:8]}-{path.name}")
        try:
            _transfer(url, arrived)
            _require_a_file(arrived)
            _verify(file, arrived, url)
            arrived.replace(path)
            return
        except (OSError, gdown.DownloadError) as error:
            if getattr(error, "errno", None) == errno.ENOSPC:
                raise OSError(errno.ENOSPC, f"cannot write {path}: the disk is full") from error
            reasons.append(f"{urlsplit(url).netloc}: {_reason(error)}")
            log.info("%s failed: %s", url, error)
        finally:
            arrived.unlink(missing_ok=True)
    raise Unreachable(f"no mirror gave {file.name}" + "".join(f" ({reason})" for reason in reasons))


def _transfer(url: str, arrived: Path) -> None:
    """gdown follows Google Drive's confirmation page, and resumes what it left by `arrived`."""
    import gdown

    for attempt in range(ATTEMPTS):
        try:
            gdown.download(
                url, str(arrived), quiet=True, use_cookies=False, resume=True, timeout=TIMEOUT_S
            )
            return
        except (OSError, gdown.DownloadError) as error:
            if "byte range" in str(error):  # this server cannot resume
                for partial in arrived.parent.glob(f"{arrived.name}?*"):
                    partial.unlink()
            elif attempt + 1 == ATTEMPTS or not _worth_retrying(error, arrived):
                raise
            log.info("Trying again, after: %s", _reason(error))
            time.sleep(PAUSE_S * attempt)
    raise Unreachable("it broke off, and cannot resume")


def _worth_retrying(error: Exception, arrived: Path) -> bool:
    """Retry a broken transfer or a busy server. With no network, waiting would gain nothing."""
    status = getattr(getattr(error, "response", None), "status_code", 0)
    return status in BUSY or any(arrived.parent.glob(f"{arrived.name}?*"))


def _reason(error: Exception) -> str:
    text = " ".join(str(error).split())
    unreached = "Max retries exceeded" in text
    return "no connection" if unreached else text.partition(" for url")[0][:150]


def _require_a_file(path: Path) -> None:
    """A server may send nothing, or a page of excuses, under status 200."""
    with path.open("rb") as stream:
        start = stream.read(256).lstrip()
    if not start or start.startswith(b"<"):
        raise Unreachable("it sent a web page" if start else "it sent an empty file")


def _verify(file: RemoteFile, path: Path, origin: str) -> None:
    try:
        with gzip.open(path) if file.of_content else path.open("rb") as stream:
            intact = hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256
    except (gzip.BadGzipFile, EOFError, zlib.error):
        intact = False
    if not intact:
        raise ValueError(f"{file.name} fails its checksum, from {origin}")
