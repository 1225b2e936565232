"""Writes and reads the term index: a trie of the keys of terms, and the concepts that each may mean."""

import json
import zlib
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import marisa_trie
import numpy as np

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.cache import cached
from biomtdnn.files.checksums import record_checksums, require_unchanged
from biomtdnn.knowledge.concepts import Concept
from biomtdnn.knowledge.linking.categories import Relevance, relevance_of
from biomtdnn.knowledge.linking.variants import is_acronym, narrowings, rewordings, spellings
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import Keys, fold, split_tokens

INDEX_VERSION = 2
_FREQUENT = ". , ; : ( ) / % - = the of and to with was were is are for that by or as at has had he she"
LONGEST_KEY = 200  # characters; a longer term is not indexed, which bounds the work at each word of a text
_REBUILD = "Build the terminology again with `biomtdnn terminology build`."
_DAMAGE = (OSError, ValueError, KeyError, TypeError, RuntimeError, EOFError, SyntaxError, TokenError)

_ROW = np.dtype(
    [("concept", "<i4"), ("spelling", "<u4"), ("kind", "u1"), ("standing", "u1"), ("acronym", "?")]
)


class TermKind(IntEnum):
    """Where a term comes from: the terminology's own lists, or a rule that varies them."""

    NAME = 0
    SYNONYM = 1
    RELATED = 2
    REWORDED = 3  # made by `variants.rewordings`
    NARROWED = 4  # made by `variants.narrowings`


class Sense(NamedTuple):
    """One meaning of a key: a term of a concept, which is given by its number in the terminology."""

    concept: int
    spelling: int  # see `spelling_checksum`
    kind: int
    relevance: int
    acronym: bool


def spelling_checksum(tokens: Sequence[str], keep_case: bool = False) -> int:
    """Return a checksum that tells apart terms with the same key, such as "aid", "aids" and "AIDS"."""
    joined = "".join(tokens)
    return zlib.crc32((joined if keep_case else fold(joined)).encode(errors="replace"))


def _terms_of(concept: Concept) -> Iterator[tuple[str, TermKind]]:
    listed = ((concept.name,), concept.synonyms, concept.related_terms)
    for kind, terms in zip((TermKind.NAME, TermKind.SYNONYM, TermKind.RELATED), listed, strict=True):
        for spelling in (spelling for term in terms for spelling in spellings(term)):
            yield spelling, kind
            for rewording in rewordings(spelling):
                yield rewording, TermKind.REWORDED
            for narrowing in narrowings(spelling) if kind is not TermKind.RELATED else ():
                yield narrowing, TermKind.NARROWED


def write_term_index(concepts: Iterable[Concept], folder: Path, rules: TextRules | None = None) -> None:
    """Index the terms of `concepts`, which come in the terminology's order."""
    rules = rules or TextRules.built_in()
    token_keys = Keys(rules.equivalents)
    keys: list[str] = []
    columns = array("I")
    precedence = array("q")
    for number, concept in enumerate(concepts):
        # Between equal claims to a term the shorter name wins, whichever ids the source's format gives.
        precedence.append(len(concept.name) << 32 | spelling_checksum([concept.name]))
        relevance = relevance_of(concept.categories)
        if relevance is Relevance.MODIFIER:
            continue
        for term, kind in _terms_of(concept):
            tokens = split_tokens(term)
            key = token_keys.join(tokens)
            if key.endswith(" ") and len(key) <= LONGEST_KEY:
                # A terminology that writes its names in capitals still means "FEVER" as a word.
                is_word = kind is TermKind.NAME and len(term) > 4 and term.isalpha()
                acronym = not is_word and is_acronym(term)
                keys.append(key)
                columns.extend((number, spelling_checksum(tokens, acronym), kind, relevance, acronym))

    trie = marisa_trie.Trie(keys)
    key_ids = np.fromiter(map(trie.key_id, keys), np.int64, len(keys))
    table = np.array(columns, np.uint32).reshape(-1, len(Sense._fields))
    table = table[np.lexsort((np.array(precedence, np.int64)[table[:, 0]], key_ids))]
    trie.save(str(folder / "terms.marisa"))
    np.save(folder / "term_senses.npy", np.rec.fromarrays(list(table.T), dtype=_ROW))
    np.save(folder / "term_starts.npy", np.concatenate([[0], np.bincount(key_ids).cumsum()]))
    header = {
        "version": INDEX_VERSION,
        "equivalents": rules.equivalents_list.fingerprint,
        "checksums": record_checksums(folder, [folder / "terms.marisa", *sorted(folder.glob("term_*.npy"))]),
    }
    (folder / "terms.json").write_text(json.dumps(header), encoding="utf-8")


def open_term_index(
    folder: Path, fingerprint: str, concepts: Callable[[], Iterable[Concept]], rules: TextRules
) -> "TermIndex":
    """Open a built terminology's own index or, if its keys were made by other rules, one in the cache."""
    wanted = (INDEX_VERSION, rules.equivalents_list.fingerprint)
    header = _read_header(folder)
    if (header["version"], header.get("equivalents")) == wanted:
        return TermIndex(folder)  # its files were checked when the terminology was opened

    def write(out: Path) -> None:
        write_term_index(concepts(), out, rules)

    return cached("a term index for these rules", ("terms", *wanted, fingerprint), _open_checked, write)


def _open_checked(folder: Path) -> "TermIndex":
    """Compare checksums first, since reading a damaged trie can crash the process."""
    require_unchanged(folder, _read_header(folder).get("checksums", {}), _REBUILD)
    return TermIndex(folder)


def _read_header(folder: Path) -> dict[str, Any]:
    with _refusing_damage(folder / "terms.json") as path:
        header: dict[str, Any] = json.loads(path.read_bytes())
        if header["version"] > INDEX_VERSION:
            raise BiomtdnnError(
                f"{folder}: the term index has version {header['version']}, and this biomtdnn reads version "
                f"{INDEX_VERSION}. Upgrade biomtdnn to open it."
            )
    return header


@contextmanager
def _refusing_damage(path: Path) -> Iterator[Path]:
    try:
        yield path
    except _DAMAGE as error:
        raise BiomtdnnError(f"{path} is missing or damaged. {_REBUILD}") from error


class TermIndex:
    """Looks terms up by their keys. It is memory-mapped, so it opens at once and processes share it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        _read_header(folder)
        with _refusing_damage(folder / "terms.marisa") as path:
            self._trie = marisa_trie.Trie().mmap(str(path))
        with _refusing_damage(folder / "term_senses.npy") as path:
            self._senses = np.asarray(np.load(path, mmap_mode="r"))
        with _refusing_damage(folder / "term_starts.npy") as path:
            self._starts = np.asarray(np.load(path, mmap_mode="r"))

    def __reduce__(self) -> tuple[type["TermIndex"], tuple[Path]]:
        return TermIndex, (self._folder,)  # a worker process maps the files itself

    @cached_property
    def idle_keys(self) -> frozenset[str]:
        """The keys of frequent words and marks that start no term, and so need no look-up."""
        keys = (f"{word} " for word in _FREQUENT.split())
        return frozenset(key for key in keys if next(self._trie.iterkeys(key), None) is None)

    def keys_at(self, stream: str, positions: Iterable[int]) -> list[list[str]]:
        """Return the keys that start at each position in a string of keys, shortest first."""
        prefixes = self._trie.prefixes
        return [prefixes(stream[position : position + LONGEST_KEY]) for position in positions]

    def senses(self, key: str) -> list[Sense]:
        key_id = self._trie.get(key)
        if key_id is None:
            return []
        rows = self._senses[self._starts[key_id] : self._starts[key_id + 1]]
        return list(map(Sense._make, rows.tolist()))
