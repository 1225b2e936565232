"""Writes word vectors in word2vec's text or binary format, and orders two sets of words as one."""

import gzip
import logging
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import replacing
from biomtdnn.vectors.files import is_binary

log = logging.getLogger(__name__)

_WRITABLE = re.compile(r"\S+", re.ASCII)


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse at once an output path that would fail, or overwrite an input, after hours of work."""
    if path.is_dir() or path.suffix.lower() == ".zip":
        raise BiomtdnnError(f"Cannot write vectors as {path}. Give a file name such as out.vec or out.bin.")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise BiomtdnnError(f"{path} is also an input. Choose another name for the output.")
    folder = next(parent for parent in path.absolute().parents if os.path.exists(parent))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise BiomtdnnError(f"Cannot write {path}: {folder} is not a folder that you may write in.")


def merged_order(first_size: int, second_rows: Sequence[int]) -> np.ndarray:
    """Order the words of two sets by the better of their two ranks.

    The first set is rows 0 to `first_size`, and `second_rows` gives the row of each word of the second,
    commonest first. Any first 2n rows then hold the n commonest words of both, so a model's `max_words`
    cuts neither set off, and a small set survives whole beside a huge one.
    """
    rows = np.asarray(second_rows, dtype=np.int64)
    ranks = np.arange(max(first_size, rows.max(initial=-1) + 1))
    ranks[first_size:] = len(rows)
    np.minimum.at(ranks, rows, np.arange(len(rows)))
    return np.argsort(ranks, kind="stable")


def write_vectors(
    path: Path, words: Sequence[str], first: np.ndarray, added: np.ndarray, order: np.ndarray
) -> int:
    """Write the rows that `order` numbers, through `first` and on into `added`. Return their count."""
    writable = [row for row in order.tolist() if _WRITABLE.fullmatch(words[row])]
    if left_out := len(order) - len(writable):
        log.warning("Left out %s words with spaces, which the format forbids and no text yields.", left_out)
    # A table of every float16's shortest spelling is ten times as fast as formatting each number.
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    spellings = None if is_binary(path.name) else halves.astype("S").astype(object)
    with replacing(path) as draft, ExitStack() as stack:
        stream: Any = stack.enter_context(draft.open("wb"))
        if path.suffix.lower() == ".gz":
            stream = stack.enter_context(gzip.GzipFile("", "wb", 1, stream, mtime=0))
        stream.write(b"%d %d\n" % (len(writable), first.shape[1]))
        for row in tqdm(writable, path.name, unit=" words", disable=None, leave=False):
            vector = first[row] if row < len(first) else added[row - len(first)]
            if spellings is None:
                values = vector.astype("<f4").tobytes()
            else:
                values = b" ".join(spellings[vector.astype(np.float16).view(np.uint16)].tolist())
            stream.write(b"%s %s\n" % (words[row].encode(), values))
    return len(writable)
