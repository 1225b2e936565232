"""Public files, fetched once into the cache."""

import hashlib
import http.client
import logging
import tempfile
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path
from typing import BinaryIO

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import cache_folder

TIMEOUT_SECONDS = 10  # of silence, not for the whole transfer
MAX_BYTES = 4 << 30

log = logging.getLogger(__name__)


def download(url: str, sha256: str | None) -> Path:
    """The cached copy of `url`, under the file name that the address ends in.

    A file enters the cache only when it is whole and has the checksum `sha256`, if one is given.
    """
    parts = urllib.parse.urlsplit(url)
    if parts.scheme not in ("http", "https"):
        raise BiomtdnnError(f"Cannot download {url}: the address must start with https:// or http://.")
    name = Path(urllib.parse.unquote(parts.path)).name or "download"
    key = hashlib.sha256(f"{url} {sha256}".encode()).hexdigest()[:16]
    target = cache_folder() / "downloads" / key / name
    if target.is_file():
        return target
    log.info("Downloading %s", url)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            partial = Path(scratch) / name
            with partial.open("wb") as output:
                found = _fetch(url, output)
            if sha256 and found != sha256.lower():
                raise BiomtdnnError(
                    f"{url} has the SHA-256 checksum {found}, not the expected {sha256}. "
                    "The file has changed at its source, or a proxy answered in its place."
                )
            partial.replace(target)
    except (OSError, http.client.HTTPException) as error:
        cause = error if isinstance(error, urllib.error.HTTPError) else getattr(error, "reason", error)
        raise BiomtdnnError(f"Cannot download {url}: {cause}.") from None
    return target


def _fetch(url: str, output: BinaryIO) -> str:
    """Copy `url` to `output` and return its checksum."""
    from tqdm import tqdm

    digest = hashlib.sha256()
    request = urllib.request.Request(url, headers={"User-Agent": "biomtdnn"})
    with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
        size = response.length
        with tqdm(total=size, unit="B", unit_scale=True, leave=False, disable=None) as progress:
            while block := response.read(1 << 18):
                output.write(block)
                digest.update(block)
                progress.update(len(block))
                if max(size or 0, output.tell()) > MAX_BYTES:
                    raise BiomtdnnError(f"{url} is larger than the limit of {MAX_BYTES >> 30} GiB.")
    if size is not None and output.tell() < size:
        raise BiomtdnnError(
            f"The download of {url} stopped after {output.tell()} of {size} bytes. Try again."
        )
    return digest.hexdigest()
