"""Reads the word vectors inside a fastText model (`.bin`).

gensim's loader holds the whole n-gram table, several GB, and never returns from a file that is cut off in its
vocabulary. Here the table streams past once, and gensim supplies only the n-grams' hashes.
"""

import io
import struct
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from tqdm import tqdm

from biomtdnn.errors import BiomtdnnError
from biomtdnn.vectors.common import MAX_DIMENSION, Block, require_gensim

_HEADER = struct.Struct("<8x i 24x 4i 12x 3i 8x q")
_MATRIX = struct.Struct("<?2q")
_SUPERVISED = 3
_MAX_NGRAM = 64
_BLOCK_NUMBERS = 1 << 22


def fasttext_blocks(stream: io.BufferedReader, name: str, limit: int | None) -> Iterator[Block]:
    """Yield the first `limit` words. A word's vector is the mean of its own row and its n-grams' rows."""
    require_gensim(f"Reading the fastText model {name}")
    damaged = BiomtdnnError(f"{name} is a fastText model that is cut off or damaged. Download it again.")

    def read(size: int) -> bytes:
        if len(data := stream.read(size)) < size:
            raise damaged
        return data

    dimension, kind, buckets, shortest, longest, size, count, _, pruned = _HEADER.unpack(read(_HEADER.size))
    if kind == _SUPERVISED or pruned > 0:
        raise BiomtdnnError(f"{name} is a fastText classifier. Give the .vec file that comes with it.")
    sizes_fit = 0 < dimension <= MAX_DIMENSION and size == count > 0 and buckets >= 0
    if not (sizes_fit and 0 <= shortest <= _MAX_NGRAM and 0 <= longest <= _MAX_NGRAM):
        raise damaged
    words: list[str] = []
    for _ in range(count):
        word = bytearray()
        while (byte := read(1)) != b"\0":
            word += byte
        read(9)  # its count and type
        if len(words) != limit:
            words.append(word.decode(errors="replace"))
    if _MATRIX.unpack(read(_MATRIX.size)) != (False, count + buckets, dimension):
        raise damaged

    weights = _row_weights(words, count, buckets, shortest, longest)
    table = np.zeros((len(words), dimension), dtype=np.float32)
    step = _BLOCK_NUMBERS // dimension
    for start in tqdm(range(0, count + buckets, step), "n-grams", disable=None, leave=False):
        shares = weights[:, start : start + step].tocsr()
        rows = np.frombuffer(read(4 * dimension * shares.shape[1]), dtype="<f4").reshape(-1, dimension)
        touched = np.flatnonzero(np.diff(shares.indptr))
        for some in np.split(touched, range(step, len(touched), step)):
            table[some] += shares[some] @ rows
    for start in range(0, len(words), step):
        yield words[start : start + step], table[start : start + step]


def _row_weights(words: list[str], count: int, buckets: int, shortest: int, longest: int) -> sparse.csc_array:
    """Return the weight of each row of the model's table in each word, of shape [words, count + buckets]."""
    from gensim.models.fasttext import ft_ngram_hashes

    columns, ends = bytearray(), [0]
    for row, word in enumerate(words):
        has_ngrams = buckets and longest and word != "</s>"
        hashes = ft_ngram_hashes(word, shortest, longest, buckets) if has_ngrams else []
        columns += np.array([row, *(count + bucket for bucket in hashes)], dtype=np.int64).tobytes()
        ends.append(ends[-1] + 1 + len(hashes))
    sizes = np.diff(ends)
    shares = np.repeat((1 / sizes).astype(np.float32), sizes)
    shape = len(words), count + buckets
    return sparse.csr_array((shares, np.frombuffer(columns, dtype=np.int64), ends), shape).tocsc()
