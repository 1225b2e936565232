"""The term index of a built terminology: a trie of normalised terms, and the concepts that each may mean."""

import json
import zlib
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import marisa_trie
import numpy as np

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.cache import cached
from biomtdnn.knowledge.concepts import Concept
from biomtdnn.knowledge.linking.categories import Standing, standing_of
from biomtdnn.knowledge.linking.variants import is_acronym, narrowings, rewordings, spellings
from biomtdnn.text.tokens import Keys, fold, split_tokens

INDEX_VERSION = 1
LONGEST_KEY = 200  # characters; a longer term is not indexed, which bounds the work at each word of a text

_ROW = np.dtype(
    [("concept", "<i4"), ("spelling", "<u4"), ("kind", "u1"), ("standing", "u1"), ("acronym", "?")]
)


class Kind(IntEnum):
    NAME = 0
    SYNONYM = 1
    RELATED = 2
    REWORDED = 3
    NARROWED = 4


class Sense(NamedTuple):
    """One term of one concept."""

    concept: int
    spelling: int  # see `spelling_of`
    kind: int
    standing: int
    acronym: bool


def spelling_of(tokens: Sequence[str], keep_case: bool = False) -> int:
    """A checksum that tells apart terms with the same key, such as "aid", "aids" and "AIDS"."""
    joined = "".join(tokens)
    return zlib.crc32((joined if keep_case else fold(joined)).encode(errors="replace"))


def _terms(concept: Concept) -> Iterator[tuple[str, Kind]]:
    listed = (
        (Kind.NAME, (concept.name,)),
        (Kind.SYNONYM, concept.synonyms),
        (Kind.RELATED, concept.related_terms),
    )
    for kind, terms in listed:
        for term in terms:
            for spelling in spellings(term):
                yield spelling, kind
                for rewording in rewordings(spelling):
                    yield rewording, Kind.REWORDED
                for narrowing in narrowings(spelling) if kind is not Kind.RELATED else ():
                    yield narrowing, Kind.NARROWED


def write_term_index(concepts: Iterable[Concept], folder: Path) -> None:
    """Index the terms of `concepts`, which come in the terminology's order."""
    known = Keys()
    keys: list[str] = []
    columns = array("I")
    precedence = array("q")
    for number, concept in enumerate(concepts):
        # Between equal claims to a term the shorter name wins, whichever ids the source's format gives.
        precedence.append(len(concept.name) << 32 | spelling_of([concept.name]))
        standing = standing_of(concept.categories)
        if standing is Standing.MODIFIER:
            continue
        for term, kind in _terms(concept):
            tokens = split_tokens(term)
            key = known.join(tokens)
            if key.endswith(" ") and len(key) <= LONGEST_KEY:
                # A terminology that writes its names in capitals still means "FEVER" as a word.
                acronym = is_acronym(term) and not (kind is Kind.NAME and len(term) > 4 and term.isalpha())
                keys.append(key)
                columns.extend((number, spelling_of(tokens, acronym), kind, standing, acronym))

    trie = marisa_trie.Trie(keys)
    key_ids = np.fromiter(map(trie.key_id, keys), np.int64, len(keys))
    table = np.array(columns, np.uint32).reshape(-1, len(Sense._fields))
    table = table[np.lexsort((np.array(precedence, np.int64)[table[:, 0]], key_ids))]
    trie.save(str(folder / "terms.marisa"))
    np.save(folder / "term_senses.npy", np.rec.fromarrays(list(table.T), dtype=_ROW))
    np.save(folder / "term_starts.npy", np.concatenate([[0], np.bincount(key_ids).cumsum()]))
    (folder / "terms.json").write_text(json.dumps({"version": INDEX_VERSION}), encoding="utf-8")


class _OlderIndex(BiomtdnnError):
    pass


def open_term_index(folder: Path, fingerprint: str, concepts: Callable[[], Iterable[Concept]]) -> "TermIndex":
    """A built terminology's own index or, if an earlier release wrote that, a new one in the cache."""
    try:
        return TermIndex(folder)
    except _OlderIndex:
        key = ("terms", INDEX_VERSION, fingerprint)
        return cached("a newer term index", key, TermIndex, lambda out: write_term_index(concepts(), out))


class TermIndex:
    """Memory-mapped, so it opens at once and processes share it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._trie = marisa_trie.Trie()
        try:
            version = json.loads((folder / "terms.json").read_text(encoding="utf-8"))["version"]
            if version != INDEX_VERSION:
                raise (_OlderIndex if version < INDEX_VERSION else BiomtdnnError)(
                    f"{folder}: the term index has version {version}, and this biomtdnn reads version "
                    f"{INDEX_VERSION}. Upgrade biomtdnn to open it."
                )
            self._trie.mmap(str(folder / "terms.marisa"))
            self._senses = np.asarray(np.load(folder / "term_senses.npy", mmap_mode="r"))
            self._starts = np.asarray(np.load(folder / "term_starts.npy", mmap_mode="r"))
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, EOFError) as error:
            raise BiomtdnnError(
                f"{folder}: the term index is missing or damaged ({error}). "
                "Build the terminology again with `biomtdnn terminology build`."
            ) from error

    def __reduce__(self) -> tuple[type["TermIndex"], tuple[Path]]:
        return TermIndex, (self._folder,)  # a worker process maps the files itself

    def keys_at(self, stream: str, position: int) -> list[str]:
        """The keys that start at `position` in a string of keys, shortest first."""
        return self._trie.prefixes(stream[position : position + LONGEST_KEY])

    def senses(self, key: str) -> list[Sense]:
        key_id = self._trie.get(key)
        if key_id is None:
            return []
        rows = self._senses[self._starts[key_id] : self._starts[key_id + 1]]
        return list(map(Sense._make, rows.tolist()))
