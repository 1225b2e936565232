"""Writes and reads a built terminology's folder: a manifest, and memory-mapped NumPy arrays and tries."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

import marisa_trie
import numpy as np

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.checksums import record_checksums, require_unchanged
from biomtdnn.knowledge.linking.index import INDEX_VERSION, write_term_index
from biomtdnn.knowledge.readers.content import IS_A, Content

FORMAT_VERSION = 1  # users keep built folders: a release that raises this must still read the earlier ones
MANIFEST = "terminology.json"
ID_TRIE = "ids.marisa"
REBUILD = "Build it again with `biomtdnn terminology build`."
_FINGERPRINTED = (
    *("ids", "ids_offsets", "names", "names_offsets", "details", "details_offsets"),
    *("edge_offsets", "edge_ends", "edge_kinds"),
)


def write_terminology(content: Content, relations: str, folder: Path, extends: str | None = None) -> None:
    """Write `content` into the empty `folder`, numbering its concepts in the order that it has them."""
    from biomtdnn.knowledge.terminology.distances import build_index

    concepts = content.concepts.values()
    indexes = {id: index for index, id in enumerate(content.concepts)}
    edge_types = [IS_A, *sorted({kind for _, kind, _ in content.edges} - {IS_A})]
    details = (
        json.dumps([c.synonyms, c.related_terms, c.definitions, c.categories, c.xrefs], separators=(",", ":"))
        for c in concepts
    )
    arrays = {
        **_text_arrays("ids", content.concepts),
        **_text_arrays("names", (concept.name for concept in concepts)),
        **_text_arrays("details", details),
        **_edge_arrays(content, indexes, edge_types),
    }
    fingerprint = fingerprint_of(edge_types, arrays)

    indexes |= {old: indexes[new] for old, new in content.aliases.items()}
    trie = marisa_trie.Trie(indexes, num_tries=1)
    trie.save(str(folder / ID_TRIE))
    arrays["id_indexes"] = np.empty(len(trie), np.int32)
    arrays["id_indexes"][[trie[id] for id in indexes]] = list(indexes.values())
    arrays |= build_index(arrays["edge_offsets"], arrays["edge_ends"])
    edges = len(arrays["edge_ends"]) // 2
    while arrays:
        name, array = arrays.popitem()
        np.save(folder / f"{name}.npy", array, allow_pickle=False)
    write_term_index(concepts, folder)

    files = sorted(path for path in folder.rglob("*") if path.is_file())
    manifest = {
        "format_version": FORMAT_VERSION,
        "term_index_version": INDEX_VERSION,
        "fingerprint": fingerprint,
        **({"extends": extends} if extends else {}),
        "sources": content.sources,
        "relations": relations,
        "concepts": len(concepts),
        "edges": edges,
        "edge_types": edge_types,
        "file_sizes": {path.relative_to(folder).as_posix(): path.stat().st_size for path in files},
        "checksums": record_checksums(folder, files),
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    for path in [*files, folder / MANIFEST]:
        path.chmod(path.stat().st_mode & ~0o222)


def fingerprint_of(edge_types: list[str], arrays: Mapping[str, np.ndarray]) -> str:
    """Hash the concepts and edges. Saved models record the result, so it must never change."""
    digest = hashlib.sha256(json.dumps(edge_types).encode())
    for name in _FINGERPRINTED:
        digest.update(np.ascontiguousarray(arrays[name], arrays[name].dtype.newbyteorder("<")).data)
    return digest.hexdigest()[:16]


def _text_arrays(name: str, texts: Iterable[str]) -> dict[str, np.ndarray]:
    encoded = [text.encode() for text in texts]
    return {
        name: np.frombuffer(b"".join(encoded), np.uint8),
        f"{name}_offsets": np.cumsum([0, *map(len, encoded)], dtype=np.int64),
    }


def _edge_arrays(content: Content, indexes: dict[str, int], edge_types: list[str]) -> dict[str, np.ndarray]:
    """List each edge at both its ends, with a kind: its type's number from 1, negative if it is incoming."""
    numbers = {kind: number for number, kind in enumerate(edge_types, 1)}
    rows = ((indexes[a], indexes[b], numbers[kind]) for a, kind, b in content.edges if a != b)
    sources, targets, kinds = np.fromiter(chain.from_iterable(rows), np.int32).reshape(-1, 3).T
    table = np.stack([np.r_[sources, targets], np.r_[targets, sources], np.r_[kinds, -kinds]])
    table = table[:, np.lexsort(table[::-1])]
    owners, ends, kinds = table[:, np.diff(table, prepend=-1).any(axis=0)]
    return {
        "edge_offsets": np.searchsorted(owners, np.arange(len(content.concepts) + 1)).astype(np.int64),
        "edge_ends": np.ascontiguousarray(ends),
        "edge_kinds": np.ascontiguousarray(kinds),
    }


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return the manifest, after checking its versions and the size and checksum of each file."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        for key, ours in (("format_version", FORMAT_VERSION), ("term_index_version", INDEX_VERSION)):
            if manifest[key] > ours:
                raise BiomtdnnError(f"{folder} was built by a newer biomtdnn. Upgrade biomtdnn to open it.")
        for name, size in manifest["file_sizes"].items():
            if (folder / name).stat().st_size != size:
                raise BiomtdnnError(f"{folder / name} is cut off or changed. {REBUILD}")
        require_unchanged(folder, manifest.get("checksums", {}), REBUILD)
        # Looking the other keys up now reports a missing one as damage.
        itemgetter("fingerprint", "relations", "edge_types")(manifest)
        list(map(itemgetter("name", "release", "credit"), manifest["sources"]))
    except OSError as error:
        raise BiomtdnnError(f"Cannot read {error.filename}: {error.strerror}. {REBUILD}") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BiomtdnnError(f"{folder / MANIFEST} is damaged. {REBUILD}") from None
    return manifest


def map_array(folder: Path, name: str) -> np.ndarray:
    """Memory-map the stored array `name`. Nothing writes to it, so processes share its pages."""
    try:
        # Copy-on-write, not read-only, because numba takes several times longer to accept a read-only array.
        return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c", allow_pickle=False))
    except OSError as error:
        raise BiomtdnnError(f"Cannot read {folder / name}.npy: {error.strerror}.") from None
    except Exception:  # NumPy parses the header as Python, and its errors share no base class
        raise BiomtdnnError(f"{folder / name}.npy is damaged. {REBUILD}") from None


class StoredTexts:
    """A memory-mapped list of strings, stored as their UTF-8 bytes and the offset of each."""

    def __init__(self, folder: Path, name: str) -> None:
        self._bytes = map_array(folder, name).data
        offsets = map_array(folder, f"{name}_offsets")
        self._starts, self._ends = offsets[:-1].data, offsets[1:].data

    def __getitem__(self, index: int) -> str:
        return str(self._bytes[self._starts[index] : self._ends[index]], "utf-8")
