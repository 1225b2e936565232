"""Looks for damage in a terminology that the first release built, whose manifest has no checksums."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import marisa_trie
import numpy as np

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.cache import entry_folder
from biomtdnn.files.checksums import record_checksums
from biomtdnn.files.storage import write_text
from biomtdnn.knowledge.terminology import store

_WALK_TRIE = """
import sys, marisa_trie
print("started", flush=True)
trie = marisa_trie.Trie().mmap(sys.argv[1])
keys = map(trie.restore_key, range(len(trie)))
sys.exit(not all(trie[key] == id and key.endswith(sys.argv[2]) for id, key in enumerate(keys)))
"""


def require_undamaged(folder: Path, manifest: dict[str, Any]) -> None:
    """Refuse the first damaged file by name. The cache remembers files that pass, as the check is slow."""
    try:
        checksums = record_checksums(folder, (folder / name for name in manifest["file_sizes"]))
    except OSError as error:
        raise BiomtdnnError(f"Cannot read {error.filename}: {error.strerror}. {store.REBUILD}") from None
    passed = entry_folder("checked", repr((manifest, checksums)))
    if os.path.exists(passed):
        return
    for name, is_sound in _check_files(folder, manifest):
        if not is_sound:
            raise BiomtdnnError(f"{folder / name} is damaged. {store.REBUILD}")
    with suppress(BiomtdnnError):  # with a read-only cache, the next opening checks again
        write_text(passed, "")


def _check_files(folder: Path, manifest: dict[str, Any]) -> Iterator[tuple[str, bool]]:
    """Yield a file's name and whether it passes a check. Each check relies on those before it."""
    stems = [name.removesuffix(".npy") for name in manifest["file_sizes"] if name.endswith(".npy")]
    arrays = {stem: store.map_array(folder, stem) for stem in stems}
    # The fingerprint covers the concepts and edges exactly, but cannot tell which of their files changed.
    yield "", store.fingerprint_of(manifest["edge_types"], arrays) == manifest["fingerprint"]
    size = len(arrays["edge_offsets"]) - 1

    yield store.ID_TRIE, _can_walk_trie(folder / store.ID_TRIE, key_ending="")
    trie, ids = marisa_trie.Trie().mmap(str(folder / store.ID_TRIE)), store.StoredTexts(folder, "ids")
    key_ids, indexes = [trie.get(ids[index]) for index in range(size)], arrays["id_indexes"]
    yield store.ID_TRIE, None not in key_ids and len(trie) == len(indexes)
    yield "id_indexes.npy", _all_below(indexes, size) and np.array_equal(indexes[key_ids], np.arange(size))

    labels, neighbours = arrays["labels"], arrays["rest_neighbours"]
    yield "label_offsets.npy", _are_offsets(arrays["label_offsets"], size, len(labels))
    restarts = np.flatnonzero(labels[1:] <= labels[:-1]) + 1  # the entries of one node's label ascend
    yield "labels.npy", bool(np.isin(restarts, arrays["label_offsets"]).all())
    yield "rest_offsets.npy", _are_offsets(arrays["rest_offsets"], size, len(neighbours))
    yield "rest_neighbours.npy", _all_below(neighbours, size)
    degrees = np.diff(arrays["rest_offsets"])  # each edge is listed at both its ends
    yield "rest_neighbours.npy", np.array_equal(np.bincount(neighbours, minlength=size), degrees)

    yield "terms.marisa", _can_walk_trie(folder / "terms.marisa", key_ending=" ")
    terms, senses = marisa_trie.Trie().mmap(str(folder / "terms.marisa")), arrays["term_senses"]
    starts = arrays["term_starts"]
    yield "terms.marisa", len(terms) == len(starts) - 1
    yield "term_starts.npy", _are_offsets(starts, len(terms), len(senses)) and bool(np.diff(starts).all())
    yield "term_senses.npy", _all_below(senses["concept"], size) and np.zeros(1, senses.dtype) not in senses


def _all_below(numbers: np.ndarray, limit: int) -> bool:
    return bool(((numbers >= 0) & (numbers < limit)).all())


def _are_offsets(offsets: np.ndarray, rows: int, total: int) -> bool:
    """Say whether `offsets` cuts `total` items into `rows` consecutive runs."""
    in_order = bool((offsets[1:] >= offsets[:-1]).all())
    return in_order and len(offsets) == rows + 1 and (offsets[0], offsets[-1]) == (0, total)


def _can_walk_trie(path: Path, key_ending: str) -> bool:
    """Look up every key of a trie, in another process, because a damaged trie can crash its reader."""
    command = [sys.executable, "-P", "-c", _WALK_TRIE, str(path), key_ending]
    try:
        walk = subprocess.run(command, capture_output=True, timeout=30 + path.stat().st_size / 50_000)
    except subprocess.TimeoutExpired:
        return False
    return walk.returncode == 0 or b"started" not in walk.stdout  # a failure to start is not the file's
