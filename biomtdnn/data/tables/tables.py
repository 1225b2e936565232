"""Reads the rows of JSON Lines, JSON, CSV, TSV, XML, xlsx and Parquet files, and of annotated corpora."""

import io
import itertools
import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO, TextIO

from biomtdnn.data.tables import annotated, delimited, records
from biomtdnn.data.tables.rows import (
    MAX_ROW_CHARACTERS,
    Row,
    WantedColumns,
    require_split_fits,
    too_long_error,
)
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import ZIP_START, SourceFile

MAX_DOCUMENT_CHARACTERS = 256_000_000  # JSON arrays and XML, which are read whole
MAX_HELD_BYTES = 256_000_000  # a workbook or Parquet file from a pipe, a gzip or a zip

_SQUAD_START = 1000  # characters, within which a SQuAD file on one line reaches its first paragraphs
_OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".arrow", ".feather", ".pdf", ".docx", ".rtf", ".zip")
_BRACKETED_TEXT = re.compile(r"\s*\[ ?[*\w]")  # "[**Name**] was…" opens no JSON array


def read_table(
    file: SourceFile, wanted: WantedColumns, header: Sequence[str] | None = None, quoting: bool = True
) -> Iterator[Row]:
    """Yield the wanted cells of each row. `header` names the columns of a table that has no header."""
    if file.suffix in _OTHER_FORMATS:
        raise BiomtdnnError(
            f"{file}: {file.suffix} files are not read. Save it as .xlsx, CSV UTF-8 or JSON Lines."
        )
    with file.open() as stream:
        start = stream.peek(8)[:8]
        if start.startswith(b"\xd0\xcf\x11\xe0"):
            raise BiomtdnnError(
                f"{file} has a password, or Excel's old format. Save it as a plain .xlsx file."
            )
        if start.startswith(ZIP_START) or file.suffix in (".xlsx", ".xlsm"):
            from biomtdnn.data.tables.workbooks import read_workbook

            yield from read_workbook(_seekable(stream, file), file, wanted, header)
        elif start.startswith(b"PAR1\x15") or file.suffix == ".parquet":
            from biomtdnn.data.tables.parquet import read_parquet

            yield from read_parquet(_seekable(stream, file), str(file), wanted)
        else:
            # Unless one is named, it is UTF-8, or the UTF-16 or UTF-32 that the first bytes state.
            # Bad bytes are kept until their line is known, so that the message can name it.
            encoding = file.encoding or json.detect_encoding(start)
            newline = "" if wanted.keeps_space else None
            text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline=newline)
            try:
                yield from _read_text(text, file, wanted, header, quoting)
            except UnicodeError:
                problem = f"{file} is cut off, or is not {file.encoding or 'Unicode'} text."
                raise _encoding_error(problem, file) from None
            finally:
                text.detach()  # or it would close standard input


def read_whole_table(file: SourceFile, wanted: WantedColumns) -> list[Row]:
    """List the rows. Refuse a table that has none, or more than memory is sure to hold."""
    rows, characters = list[Row](), 0
    for row in read_table(file, wanted):
        rows.append(row)
        characters += sum(len(row.text(role, allow_empty=True)) for role in ("first", "second", "note"))
        require_split_fits(row, len(rows), characters)
    if not rows:
        raise BiomtdnnError(f"{file} has no rows.")
    return rows


def read_ahead(rows: Iterable[object]) -> int:
    """Count the rows, so that a fault in the last one shows before any work on the first."""
    readers = logging.getLogger("biomtdnn.data")
    level = readers.level
    readers.setLevel(logging.ERROR)  # the second reading gives the same warnings
    try:
        return sum(1 for _ in rows)
    finally:
        readers.setLevel(level)


def _seekable(stream: Any, file: SourceFile) -> BinaryIO:
    """Return a stream that can seek, for a format whose index is at its end. A copy stays in memory."""
    if isinstance(stream, io.BufferedReader) and stream.seekable():
        return stream
    content = stream.read(MAX_HELD_BYTES + 1)
    if len(content) > MAX_HELD_BYTES:
        raise BiomtdnnError(
            f"{file} is past the limit of {MAX_HELD_BYTES:,} bytes for a workbook or Parquet file "
            "that is piped or compressed. Give the path of the plain file."
        )
    return io.BytesIO(content)


def _read_text(
    text: TextIO, file: SourceFile, wanted: WantedColumns, header: Sequence[str] | None, quoting: bool
) -> Iterator[Row]:
    name = str(file)
    pieces = enumerate(iter(lambda: text.readline(MAX_ROW_CHARACTERS + 1), ""), 1)
    unmarked = ((number, line.removeprefix("\ufeff")) for number, line in pieces)  # "utf-8" keeps the mark
    number, line = next(((number, line) for number, line in unmarked if line.strip()), (0, ""))
    if not line:
        raise BiomtdnnError(f"{name} is empty.")
    _check_encoding(line, file, number)
    lines = _checked_lines(itertools.chain([(number, line)], pieces), file)
    is_document = line.lstrip()[0] in "<[{"  # which is read whole, so no line may be taken from it
    top = [] if is_document else list(itertools.islice(lines, annotated.LINES_TO_TELL))
    lines = itertools.chain(top, lines)
    named_json = file.suffix in (".json", ".jsonl", ".ndjson")
    is_table = file.suffix in (".csv", ".tsv") or (not named_json and _BRACKETED_TEXT.match(line))
    opening = "" if is_table else line.lstrip()[0]
    if header is None and not named_json and annotated.is_pubtator(line):
        found = annotated.read_pubtator(lines, name)
    elif header is None and not named_json and annotated.is_conll([one for _, one in top], file.suffix):
        found = annotated.read_conll(lines, name)
    elif opening == "<":
        found = records.read_xml(_read_document(line, text, file, number), name, number)
    elif opening == "[" or line.strip() == "{" or (opening == "{" and '"paragraphs"' in line[:_SQUAD_START]):
        found = records.read_json(_read_document(line, text, file, number), name, number)
    elif opening == "{" or named_json:
        found = records.read_json_lines(lines, name)
    else:
        return delimited.read_delimited(lines, file, wanted, header, quoting)
    return records.pick_fields(annotated.with_squad_unfolded(found), wanted)


def _checked_lines(pieces: Iterator[tuple[int, str]], file: SourceFile) -> Iterator[tuple[int, str]]:
    for number, line in pieces:
        if len(line) > MAX_ROW_CHARACTERS and not line.endswith("\n"):
            raise too_long_error(f"{file}, line {number}")
        _check_encoding(line, file, number)
        yield number, line


def _read_document(start: str, text: TextIO, file: SourceFile, number: int) -> str:
    document = start + text.read(MAX_DOCUMENT_CHARACTERS)
    if len(document) > MAX_DOCUMENT_CHARACTERS:
        raise BiomtdnnError(
            f"{file} is past the limit of {MAX_DOCUMENT_CHARACTERS:,} characters for JSON and XML. "
            "Save it as JSON Lines, which is read row by row."
        )
    _check_encoding(document, file, number)
    return document


def _check_encoding(text: str, file: SourceFile, first_line: int) -> None:
    try:
        text.encode()
        bad, cause = text.find("\0"), "a NUL character, so it is not plain"
    except UnicodeEncodeError as error:
        bad, cause = error.start, "not"
    if bad >= 0:
        line = first_line + text.count("\n", 0, bad)
        raise _encoding_error(f"{file}, line {line}: {cause} {file.encoding or 'UTF-8'} text.", file)


def _encoding_error(problem: str, file: SourceFile) -> BiomtdnnError:
    remedy = 'Save it as UTF-8 ("CSV UTF-8" in Excel), or as .xlsx.'
    if file.encoding is not None:
        remedy += " Or name its encoding, such as --encoding cp1252 for Windows in Western languages."
    return BiomtdnnError(problem, remedy)
