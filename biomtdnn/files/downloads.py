"""Downloads public files, once, into the cache."""

import hashlib
import http.client
import logging
import os
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from tqdm import tqdm

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile
from biomtdnn.files.cache import DOWNLOADS, entry_folder, read_or_write

TIMEOUT_SECONDS = 10  # of silence, not for the whole transfer
MAX_BYTES = 4 << 30
_CHANGED = "The file has changed at its source, or a proxy answered in its place."

log = logging.getLogger(__name__)


def download_path(url: str, sha256: str | None) -> Path:
    """Return where the cache keeps its copy of `url`, which has the file name that the address ends in."""
    name = Path(urllib.parse.unquote(urllib.parse.urlsplit(url).path)).name or "download"
    return entry_folder(DOWNLOADS, f"{url} {sha256}") / name


def download(url: str, sha256: str | None, header: str = "") -> Path:
    """Return the cached copy of `url`, fetching it first if need be.

    A file enters the cache only if it is whole, has any given `sha256`, and has `header` near its start.
    """
    if urllib.parse.urlsplit(url).scheme not in ("http", "https"):
        raise BiomtdnnError(f"Cannot download {url}: the address must start with https:// or http://.")
    path = download_path(url, sha256)

    def find(_: Path) -> Path:
        if not os.path.isfile(path):
            raise BiomtdnnError(f"The download of {url} is missing from {path.parent}. Try again.")
        return path

    return read_or_write(path.parent, find, lambda draft: _fetch(url, sha256, header, draft / path.name))


def _fetch(url: str, sha256: str | None, header: str, path: Path) -> None:
    log.info("Downloading %s", url)
    digest, received = hashlib.sha256(), 0
    request = urllib.request.Request(url, headers={"User-Agent": "biomtdnn"})
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response, path.open("wb") as output:
            size = response.length
            with tqdm(total=size, unit="B", unit_scale=True, leave=False, disable=None) as progress:
                while block := response.read(1 << 18):
                    received += output.write(block)
                    digest.update(block)
                    progress.update(len(block))
                    if max(size or 0, received) > MAX_BYTES:
                        raise BiomtdnnError(f"{url} is larger than the limit of {MAX_BYTES >> 30} GiB.")
    except (OSError, http.client.HTTPException) as error:
        cause = error if isinstance(error, urllib.error.HTTPError) else getattr(error, "reason", error)
        raise BiomtdnnError(f"Cannot download {url}: {cause}.") from None
    if size is not None and received < size:
        raise BiomtdnnError(f"The download of {url} stopped after {received} of {size} bytes. Try again.")
    if sha256 and digest.hexdigest() != sha256.lower():
        raise BiomtdnnError(f"{url} has the SHA-256 checksum {digest.hexdigest()}, not {sha256}. {_CHANGED}")
    if header and header.encode() not in SourceFile(path).head():
        raise BiomtdnnError(f"{url} does not have '{header}' in its header. {_CHANGED}")
