"""Trains skip-gram vectors on a corpus, from scratch or onward from others, as in GloVe → BioASQ."""

import io
import logging
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile
from biomtdnn.text.tokens import split_words
from biomtdnn.vectors.common import MAX_DIMENSION, require_gensim
from biomtdnn.vectors.files import read_vectors
from biomtdnn.vectors.writing import check_destination, merged_order, write_vectors

log = logging.getLogger(__name__)

DEFAULT_DIMENSION = 300
_MAX_SENTENCE = 10_000  # words; gensim ignores the rest of a longer one
_PIECE = 1 << 20  # characters of a line that are held at once


def train_vectors(
    corpus: Sequence[Path],
    out: Path,
    *,
    start: Path | None = None,
    dimension: int | None = None,
    epochs: int = 5,
    min_count: int = 5,
    seed: int = 0,
    workers: int = 1,
) -> dict[str, int]:
    """Write the trained vectors, with the untouched rest of `start`, to `out`. Return counts of words."""
    require_gensim("Training word vectors")
    from gensim.models import Word2Vec

    for path in corpus:
        if not path.is_file():
            raise BiomtdnnError(f"{path} is not a file. The corpus is read several times, so give files.")
    if dimension is not None and not 0 < dimension <= MAX_DIMENSION:
        raise BiomtdnnError(f"The dimension must be from 1 to {MAX_DIMENSION}.")
    check_destination(out, [*corpus, start] if start else corpus)
    words, table = _starting_vectors(start, dimension)
    row_of = {word: row for row, word in enumerate(words)}

    written: Counter[str] = Counter()
    for sentence in tqdm(_read_sentences(corpus), "Counting words", unit=" lines", disable=None, leave=False):
        written.update(sentence)
    entries, counts = _choose_vocabulary(written, row_of, min_count)
    if len(counts) < 2:
        problem = f"Fewer than two words occur {min_count} times in the corpus."
        raise BiomtdnnError(problem, "Add text or lower --min-count.")
    model = Word2Vec(vector_size=table.shape[1], sg=1, min_count=1, seed=seed, workers=workers)
    model.build_vocab_from_freq(counts)
    trained = model.wv.index_to_key
    known = np.array([word in row_of for word in trained])
    if start and not any(word.isalpha() for word in trained if word in row_of):
        raise BiomtdnnError(f"{start} shares no words with the corpus. Check both, or leave out --start.")
    added = [word for word in trained if word not in row_of]
    row_of.update((word, row) for row, word in enumerate(added, len(words)))
    rows = np.array([row_of[word] for word in trained])
    model.wv.vectors[known] = table[rows[known]]

    total = sum(counts.values())
    log.info("Training %s words on %s tokens.", f"{len(counts):,}", f"{total:,}")
    if start:
        # A vector file lacks skip-gram's output layer. One pass with the known words held still fits it, and
        # the new words, to their space; otherwise they would drift from the words that the corpus lacks.
        model.wv.vectors_lockf = (~known).astype(np.float32)
        _run_epochs(model, corpus, entries, total, 1)
        model.wv.vectors_lockf = np.ones(1, dtype=np.float32)
    _run_epochs(model, corpus, entries, total, epochs)

    table[rows[known]] = model.wv.vectors[known]
    order = merged_order(len(words), rows.tolist())
    return {
        "words": write_vectors(out, words + added, table, model.wv.vectors[~known], order),
        "dimension": table.shape[1],
        "continued_words": int(known.sum()),
        "new_words": len(added),
        "corpus_tokens": written.total(),
        "tokens_below_min_count": written.total() - total,
    }


def _starting_vectors(path: Path | None, dimension: int | None) -> tuple[list[str], np.ndarray]:
    if path is None:
        return [], np.empty((0, dimension or DEFAULT_DIMENSION), dtype=np.float16)
    words, table = read_vectors(path, None)
    if dimension not in (None, table.shape[1]):
        problem = f"{path} has {table.shape[1]} dimensions, not {dimension}, and a chain keeps them."
        raise BiomtdnnError(problem, "Leave out --dimension.")
    return words, table


def _choose_vocabulary(
    written: Counter[str], known: Container[str], min_count: int
) -> tuple[dict[str, str], dict[str, int]]:
    """Return the vocabulary entry that each spelling trains, and each entry's count.

    It is the entry that a model will find for that spelling: as written, or else in lower case.
    """
    entries = {}
    counts: Counter[str] = Counter()
    for word, count in written.items():
        as_written = word in known or (count >= min_count and word.lower() not in known)
        entries[word] = word if as_written else word.lower()
        counts[entries[word]] += count
    common = {entry: count for entry, count in counts.items() if count >= min_count}
    return {word: entry for word, entry in entries.items() if entry in common}, common


def _run_epochs(model: Any, corpus: Sequence[Path], entries: dict[str, str], total: int, epochs: int) -> None:
    failures: list[BiomtdnnError] = []

    class Passes:
        def __iter__(self) -> Iterator[list[str]]:
            try:
                for sentence in _read_sentences(corpus):
                    kept = [entries[word] for word in sentence if word in entries]
                    progress.update(len(kept))
                    yield kept
            except BiomtdnnError as error:  # gensim reads in a thread, and waits for ever if that dies
                failures.append(error)

    with tqdm(
        desc="Training", total=total * epochs, unit=" words", unit_scale=True, disable=None, leave=False
    ) as progress:
        model.train(Passes(), total_words=total, epochs=epochs)
    if failures:
        raise failures[0]


def _read_sentences(corpus: Sequence[Path]) -> Iterator[list[str]]:
    """Yield the words of each line, and those of a very long line in several parts."""
    for path in corpus:
        with SourceFile(path).open() as stream, io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
            rest = ""
            while line := rest + text.readline(_PIECE):
                rest = ""
                if len(line) >= _PIECE and not line[-1].isspace():  # the piece may end inside a word
                    line, *ending = line.rsplit(None, 1)
                    rest = "".join(ending)
                words = split_words(line)
                for first in range(0, len(words), _MAX_SENTENCE):
                    yield words[first : first + _MAX_SENTENCE]
