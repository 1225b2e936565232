"""Reads GloVe, word2vec and fastText files, plain, gzipped or zipped, a block of rows at a time."""

import io
import itertools
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
from tqdm import tqdm

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile, file_on_disk
from biomtdnn.vectors.common import MAX_DIMENSION, Block

log = logging.getLogger(__name__)

_MAX_LINE = 1 << 18
_BLOCK_NUMBERS = 1 << 17
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
_ENDS_IN_DECIMAL = re.compile(r"[ \t]-?\d*(?:\.\d+|\de-?\d+|\.\d+e[-+]?\d+)$", re.IGNORECASE)


def read_vectors(path: Path, max_words: int | None) -> tuple[list[str], np.ndarray]:
    """Return the first `max_words` distinct words (all for None) and a float16 table [words, dimension]."""
    file = _choose_file(path)
    words: dict[str, None] = {}
    table = bytearray()  # grows in place, where joining arrays would hold the table twice
    seen = 0
    with file.open() as stream, tqdm(desc=file.name, unit=" words", disable=None, leave=False) as progress:
        progress.total, blocks = _read_blocks(stream, file, max_words)
        for tokens, vectors in blocks:
            kept, full = [], False
            for row, token in enumerate(tokens):
                if full := len(words) == max_words:
                    break
                if token not in words:
                    words[token] = None
                    kept.append(row)
            fits = np.abs(vectors[kept]).max(axis=1) <= np.finfo(np.float16).max
            if not fits.all():
                number = seen + kept[fits.argmin()] + 1
                raise BiomtdnnError(f"{file}: vector {number} is not finite, or far too large.")
            table += vectors[kept].astype(np.float16).tobytes()
            seen += row if full else len(tokens)
            progress.update(len(tokens))
            if full:
                log.warning("Kept the first %s words of %s (max_words).", f"{max_words:,}", file)
                break
    if not words:
        raise BiomtdnnError(f"{file} holds no word vectors.")
    if seen > len(words):
        log.warning("%s repeats words: kept the first of each and left out %s.", file, seen - len(words))
    return list(words), np.frombuffer(table, dtype=np.float16).reshape(len(words), -1)


def is_binary(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith(".bin")


def _choose_file(path: Path) -> SourceFile:
    """Return the file at `path`, a zip's only file, or the member named as in `glove.zip/glove.txt`."""
    archive = file_on_disk(path)
    if not (archive.suffix.lower() == ".zip" and archive.is_file()):
        return SourceFile(path)
    # macOS adds hidden files to the zips that it makes.
    members = [file for file in SourceFile(archive).members() if not file.name.startswith(".")]
    if not members:
        raise BiomtdnnError(f"{archive} holds no files.")
    for file in members:
        if file.full_path == path or (path == archive and len(members) == 1):
            return file
    names = [file.member for file in members]
    listed = ", ".join(names[:20]) + (", …" if len(names) > 20 else "")
    raise BiomtdnnError(f"{archive} holds {listed}. Name one of them, as in {archive}/{names[0]}.")


def _read_blocks(
    stream: io.BufferedReader, file: SourceFile, max_words: int | None
) -> tuple[int | None, Iterator[Block]]:
    """Recognise the format. Return the number of vectors that the file states, if any, and its blocks."""
    if stream.peek(4).startswith(_FASTTEXT_MODEL):
        from biomtdnn.vectors.fasttext import fasttext_blocks

        # One word more than is wanted shows that the limit cut the file.
        return None, fasttext_blocks(stream, str(file), None if max_words is None else max_words + 1)
    first = stream.readline(_MAX_LINE).removeprefix(b"\xef\xbb\xbf")
    fields = first.split()
    has_header = len(fields) == 2 and all(field.isdigit() and len(field) < 19 for field in fields)
    count, dimension = (int(fields[0]), int(fields[1])) if has_header else (None, len(fields) - 1)
    if not 0 < dimension <= MAX_DIMENSION:
        raise BiomtdnnError(f"{file} does not start as word vectors of 1 to {MAX_DIMENSION} dimensions do.")
    if count is not None and is_binary(file.name):
        return count, _binary_blocks(stream, file, count, dimension)
    lines = itertools.chain([b"" if has_header else first], iter(lambda: stream.readline(_MAX_LINE), b""))
    return count, _text_blocks(lines, file, count, dimension)


def _text_blocks(
    lines: Iterable[bytes], file: SourceFile, count: int | None, dimension: int
) -> Iterator[Block]:
    seen = 0
    tail: list[bytes] = []
    for rows in _line_blocks(lines):
        texts = [line for _, line in rows]
        block = _parse_lines(texts, dimension)
        if block is None:
            number, line = next(row for row in rows if _parse_lines([row[1]], dimension) is None)
            cause = _explain_bad_line(line, dimension)
            raise BiomtdnnError(f"{file}, line {number}: expected a word and {dimension} numbers. {cause}")
        seen, tail = seen + len(rows), [*tail, *texts[-20:]][-20:]
        yield block
    if count is not None and seen < count:
        raise BiomtdnnError(f"{file} is cut off: it holds {seen:,} of {count:,} vectors.")
    if tail and not tail[-1][-1:].isspace():
        _check_last_number(tail, file, dimension)


def _line_blocks(lines: Iterable[bytes]) -> Iterator[list[tuple[int, bytes]]]:
    """Yield the lines that are not blank, with their numbers, about a megabyte at a time."""
    rows, size = [], 0
    for number, line in enumerate(lines, 1):
        if line and not line.isspace():
            rows.append((number, line))
            size += len(line)
            if size >= 8 * _BLOCK_NUMBERS:
                yield rows
                rows, size = [], 0
    if rows:
        yield rows


def _parse_lines(lines: list[bytes], dimension: int) -> Block | None:
    """Parse lines of text, or return None if any is malformed. Arrow is several times as fast as NumPy."""
    import pyarrow as pa
    import pyarrow.compute as pc

    texts = pa.array([line.rstrip().decode(errors="replace") for line in lines])
    # From the right, because a few of GloVe's tokens hold spaces.
    fields = pc.ascii_split_whitespace(texts, max_splits=dimension, reverse=True)
    if len(fields.values) != len(lines) * (dimension + 1):
        return None
    tokens = pc.list_element(fields, 0).to_pylist()
    if any(map(_ENDS_IN_DECIMAL.search, tokens)):  # too many numbers look like a token with spaces
        return None
    is_number = np.ones((len(lines), dimension + 1), dtype=bool)
    is_number[:, 0] = False
    try:
        values = fields.values.filter(is_number.ravel()).cast(pa.float32())
    except pa.ArrowInvalid:
        return None
    return tokens, values.to_numpy().reshape(len(lines), dimension)


def _explain_bad_line(line: bytes, dimension: int) -> str:
    if not re.fullmatch(rb"[-+.\deE]*", b"".join(line.split()[1:][-dimension:])):
        return "It holds other things: is this a vector file? A binary one needs a name that ends in .bin."
    if not line.endswith(b"\n"):
        return "The file is cut off. Copy or download it again."
    return f"It has {len(line.split()) - 1}: the file mixes dimensions, or its header gives the wrong one."


def _check_last_number(lines: list[bytes], file: SourceFile, dimension: int) -> None:
    """Refuse a file whose last number is short. That shows only if all the others are of one length."""
    numbers = [number for line in lines for number in line.split()[-dimension:]]
    *others, last = (len(number.partition(b".")[2]) for number in numbers)
    if len(others) < 20 or len(set(others)) > 1:
        log.warning("%s ends without a line break. If it was cut off, words are missing.", file)
    elif last < others[0]:
        raise BiomtdnnError(f"{file} is cut off inside its last number. Copy or download it again.")


def _binary_blocks(stream: IO[bytes], file: SourceFile, count: int, dimension: int) -> Iterator[Block]:
    record = re.compile(rb"\n?([^ ]{0,%d}+) (.{%d})" % (_MAX_LINE, 4 * dimension), re.DOTALL)
    seen, pending = 0, b""
    while seen < count:
        pending += stream.read(4 * _BLOCK_NUMBERS)
        tokens: list[str] = []
        values, end = bytearray(), 0
        while seen + len(tokens) < count and (found := record.match(pending, end)):
            tokens.append(found[1].decode(errors="replace"))
            values += found[2]
            end = found.end()
        if not tokens:
            raise BiomtdnnError(
                f"{file} is cut off, or its header is wrong: it holds {seen:,} of {count:,} vectors."
            )
        seen, pending = seen + len(tokens), pending[end:]
        if seen == count and (pending + stream.read(16)).strip():
            raise BiomtdnnError(
                f"{file} holds more than its header's {count:,} vectors of {dimension} dimensions. "
                "The header is wrong, or the file is text with a name that ends in .bin."
            )
        yield tokens, np.frombuffer(values, dtype="<f4").reshape(len(tokens), dimension)
